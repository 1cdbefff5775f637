// What the real helm generates at random is made for each cluster, and then kept.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { compare } from 'bcryptjs';
import { afterEach, expect, test } from 'vitest';
import { deployments, pods, secrets } from '../../../src/kube/builtin.ts';
import { createDistribution, on, removeDeliveries } from '../../support/delivery/deliveries.ts';
import { to } from '../../support/delivery/distributions.ts';
import { projectPath } from '../../support/programs.ts';
import { fetchRecordedTexts, keyLine, placesWith } from '../../support/sandbox/leaks.ts';
import { members } from '../../support/sandbox/sandbox.ts';
import { teamFor } from '../../support/sources/access.ts';
import { asLive, release, textsOf } from '../../support/sources/generated.ts';
import { render } from '../../support/sources/render.ts';
import { startHelmRepository } from '../../support/sources/servers.ts';

const VAULT = projectPath('test/support/sources/charts/vault');
const NAMES = ['member-1', 'member-2'];

afterEach(removeDeliveries);

async function deliverVault(charts, spec, values = {}) {
  await charts.publish(VAULT);
  const source = { helm: { repo: charts.url, chart: 'vault', version: '1.0.0', values } };
  return createDistribution({ source, ...spec }, { namespace: await teamFor(charts.url) });
}

async function fetchState(name, { key }) {
  const member = members[name];
  const read = async (suffix) =>
    textsOf(await member.get(secrets, { ...key, name: `${key.name}-${suffix}` }));
  const running = await member.list(pods, { namespace: key.namespace });
  return {
    auth: await read('auth'),
    tls: await read('tls'),
    template: (await member.get(deployments, key)).spec.template,
    pods: running.map(({ metadata }) => metadata.uid),
  };
}

const isHashOf = (password, line) => compare(password, line.split(':')[1]);

function verified(tls) {
  const certificate = new X509Certificate(tls['tls.crt']);
  expect(certificate.verify(new X509Certificate(tls['ca.crt']).publicKey)).toBe(true);
  expect(certificate.checkPrivateKey(createPrivateKey(tls['tls.key']))).toBe(true);
  return certificate;
}

test('each cluster gets keys of its own, which an upgrade and a rollback keep and nothing records', async () => {
  await using charts = await startHelmRepository();
  const vault = await deliverVault(charts, { targets: to(...NAMES), rollout: {} });
  await vault.until({ phase: 'Ready', source: { usesLookup: true } });
  const fetchStates = () => Promise.all(NAMES.map((name) => fetchState(name, vault)));
  const installed = await fetchStates();
  const generated = installed.flatMap(({ auth, tls }) => [auth.password, keyLine(tls['tls.key'])]);
  expect(new Set(generated).size).toBe(4);
  expect(installed[0].tls['ca.crt']).not.toBe(installed[1].tls['ca.crt']);
  for (const { auth, tls } of installed) {
    expect(auth.url).toBe(`postgres://vault:${auth.password}@db/vault`);
    verified(tls);
  }

  await charts.publish(VAULT, { version: '1.1.0' });
  await vault.edit({ source: { helm: { version: '1.1.0' } } });
  await vault.until({ phase: 'Ready', source: { version: '1.1.0' }, rollout: { revision: 2 } });
  expect(await fetchStates()).toEqual(installed);

  await charts.publish(VAULT, { version: '1.2.0' });
  const stages = [{ name: 'canary', clusters: on('member-1'), soakSeconds: 3600 }];
  await vault.edit({ source: { helm: { version: '1.2.0' } }, rollout: { stages } });
  await vault.until({ rollout: { revision: 3, step: 'Soaking' } });
  await vault.run('rollout undo');
  const { status } = await vault.until({ rollout: { phase: 'RolledBack' } });
  expect(await fetchStates()).toEqual(installed);

  const texts = await fetchRecordedTexts(`WorkflowId = '${vault.workflowId}'`);
  texts.set('status', JSON.stringify(status));
  expect(generated.flatMap((text) => placesWith(texts, text))).toEqual([]);
});

test('a change of what is given takes effect and restarts the Pods, with the same password', async () => {
  await using charts = await startHelmRepository();
  const vault = await deliverVault(charts, { targets: to('member-1') });
  const stateWith = async (values) => {
    await vault.edit({ source: { helm: { values } } });
    await vault.until({ phase: 'Ready' });
    return fetchState('member-1', vault);
  };
  const installed = await stateWith({});
  const { password } = installed.auth;

  const moved = await stateWith({ database: { host: 'db2' }, basicAuthUser: 'ops' });
  expect(moved.auth).toMatchObject({ password, url: `postgres://vault:${password}@db2/vault` });
  expect(await isHashOf(password, moved.auth.htpasswd)).toBe(true);
  expect(moved.tls).toEqual(installed.tls);
  expect(moved.template).not.toEqual(installed.template);

  const renamed = await stateWith({ altNames: ['vault.test'] });
  expect(renamed.auth).toEqual(moved.auth);
  expect(verified(renamed.tls).checkHost('vault.test')).toBe('vault.test');
  expect(renamed.template).not.toEqual(moved.template);

  const given = await stateWith({ password: 'of-my-own' });
  expect(given.auth.password).toBe('of-my-own');
  expect(await isHashOf('of-my-own', given.auth.htpasswd)).toBe(true);
  // Without another change, this would be a return to the stored revision, and to its password.
  const { auth, template } = await stateWith({ password: null, replicas: 2 });
  expect([auth, template]).toEqual([given.auth, given.template]);
});

test("the output of each of Helm's random functions is kept", async () => {
  const secret = `apiVersion: v1
kind: Secret
metadata: { name: all }
data:
  bytes: {{ randBytes 32 }}
stringData:
  alphaNum: {{ randAlphaNum 16 | quote }}
  numeric: {{ randNumeric 12 | quote }}
  ascii: {{ randAscii 24 | quote }}
  base64: {{ randBytes 32 | quote }}
  twice: {{ randAlphaNum 32 | b64enc | quote }}
  hex: {{ randAlphaNum 32 | sha256sum | quote }}
  uuid: {{ uuidv4 | quote }}
  int: {{ randInt 100000000 999999999 | quote }}
  time: {{ now | quote }}
  key: {{ genPrivateKey "ecdsa" | quote }}
  htpasswd: {{ htpasswd "ops" .Values.password | quote }}
  json: {{ dict "key" (genPrivateKey "ed25519") "token" (randAlphaNum 16) | toJson | quote }}
  file: |
    host: {{ .Values.host }}
    password: {{ randAlphaNum 16 }}
    key: |
      {{- genPrivateKey "ecdsa" | nindent 6 }}
`;
  const files = {
    'Chart.yaml': { apiVersion: 'v2', name: 'all', version: '1.0.0' },
    'templates/secret.yaml': secret,
  };
  const releaseWith = (host, earlier) => {
    const values = [{ host, password: 'only-in-the-values' }];
    return release(() => render(files, { values }), earlier, values);
  };
  const installed = await releaseWith('one', []);
  const [expected] = structuredClone(installed.objects);
  expected.stringData.file = expected.stringData.file.replace('host: one', 'host: two');
  for (const earlier of [installed, asLive(installed)]) {
    expect((await releaseWith('two', [earlier])).objects).toEqual([expected]);
  }
});
