import { describe, expect, test } from 'vitest';
import { findUnusedPins } from '../../../src/delivery/intent/source-status.ts';
import { findUnrestored } from '../../../src/delivery/lifecycles/shared/restore.ts';
import { withApproved } from '../../../src/delivery/rollouts/protection.ts';
import { secrets, toBase64 } from '../../../src/kube/builtin.ts';
import { UnreachableError } from '../../../src/kube/errors.ts';
import { ADMIN, to } from '../../support/delivery/memory-fleet.ts';
import { fleetWithSources } from '../../support/sources/memory-sources.ts';

const ID = `${ADMIN}/web`;
const mapWith = (text, metadata = '{ name: map }') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: ${metadata}\ndata: { text: "${text}" }\n`;
const textOn = (member, namespace = ADMIN) =>
  member.objects.get(`configmaps/${namespace}/map`)?.data.text;

describe('a generated password', () => {
  const PASSWORD = `apiVersion: v1
kind: Secret
metadata: { name: auth }
data: { password: {{ randAlphaNum 24 | b64enc }} }
`;
  const passwordOn = (member) => member.objects.get('secrets/team/auth').data.password;

  test("of Helm's release survives an adoption that is asked for only after a first try", async () => {
    const { deliver, chart, members } = await fleetWithSources();
    const password = toBase64('ThePasswordThatHelmMade1');
    const labels = { owner: 'helm', name: 'web', status: 'deployed' };
    for (const secret of [
      { metadata: { namespace: 'team', name: 'auth' }, data: { password } },
      { metadata: { namespace: 'team', name: 'sh.helm.release.v1.web.v1', labels } },
    ]) {
      await members.a.client.create(secrets, secret);
    }
    const source = await chart(`${PASSWORD}---\n${mapWith('{{ .Release.IsUpgrade }}')}`);
    const spec = { source, targets: to('a'), targetNamespace: 'team' };
    expect((await deliver(ID, spec)).phase).toBe('Stalled');
    expect((await deliver(ID, { ...spec, adoptExisting: true })).phase).toBe('Ready');
    expect([passwordOn(members.a), textOn(members.a, 'team')]).toEqual([password, 'true']);
  });

  test("survives a move from a team's Distribution to an administrator's", async () => {
    const { deliver, chart, members, remove, pass } = await fleetWithSources();
    const spec = { source: await chart(PASSWORD), targets: to('a'), targetNamespace: 'team' };
    await deliver('team/web', spec);
    const password = passwordOn(members.a);
    await deliver(ID, spec);
    await remove('team/web');
    await pass('team/web');
    expect((await deliver(ID)).phase).toBe('Ready');
    expect(passwordOn(members.a)).toBe(password);
  });
});

test('a protected cluster gets the output that was approved, even if the team makes an install of it', async () => {
  const { deliver, chart, members, read, setCluster } = await fleetWithSources(['a', 'b']);
  await setCluster('a', { requireApproval: true });
  const source = await chart(mapWith('{{ and .Release.IsInstall .Values.isSecond }}'));
  const second = { ...source, helm: { values: { isSecond: true } } };
  for (const each of [source, second]) {
    await deliver('team/web', { source: each, targets: to('a', 'b') });
    const { status } = read('team/web');
    status.protection = withApproved(status.protection, status.protection.specified, ['a']);
    await deliver('team/web');
  }
  await deliver('team/web', { source: second, targets: to('b') });
  expect(textOn(members.a, 'team')).toBeUndefined();
  await deliver('team/web', { source: second, targets: to('a', 'b') });
  expect(textOn(members.a, 'team')).toBe('false');
});

test('a chart that replaces inline YAML is rendered as an upgrade', async () => {
  const { deliver, chart, members } = await fleetWithSources();
  const resource = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'map' } };
  await deliver(ID, { resource, targets: to('a') });
  await deliver(ID, { source: await chart(mapWith('{{ .Release.IsUpgrade }}')), targets: to('a') });
  expect(textOn(members.a)).toBe('true');
});

test('a member that does not answer holds up no other, and its own retry renders for it', async () => {
  const { deliver, chart, members, retry } = await fleetWithSources(['a', 'b']);
  members.b.onRequest = () => Promise.reject(new UnreachableError('b', new Error('no answer')));
  const source = await chart(mapWith('{{ .Values.on }}'), {
    values: { on: '${slipway.clusterName}' },
  });
  const { conditions } = await deliver(ID, { source, targets: to('a', 'b') });
  expect([textOn(members.a), conditions.b.reason]).toEqual(['a', 'Delivering']);

  members.b.onRequest = async () => {};
  expect((await retry(ID, 'b')).outcome).toBe('Delivered');
  expect(textOn(members.b)).toBe('b');
});

test('a restored Distribution waits for each Secret that holds a part of its source', async () => {
  const { deliver, chart, hub, read } = await fleetWithSources();
  await deliver(ID, { source: await chart(mapWith('')), targets: to('a') });
  const contents = [...hub.objects].filter(([key]) => key.includes('/content-'));
  expect(contents).toHaveLength(3);
  for (const [key, secret] of contents) {
    hub.objects.delete(key);
    expect(await findUnrestored(read(ID), hub.client)).toContain(secret.metadata.name);
    hub.objects.set(key, secret);
  }
  expect(await findUnrestored(read(ID), hub.client)).toBeUndefined();
});

test('a chart that was refused for its only target is rendered again for another', async () => {
  const { deliver, chart } = await fleetWithSources(['a', 'b']);
  const template = `{{ if eq .Values.on "a" }}{{ fail "not here" }}{{ end }}\n${mapWith('')}`;
  const source = await chart(template, { values: { on: '${slipway.clusterName}' } });
  expect((await deliver(ID, { source, targets: to('a') })).reason).toBe('RenderFailed');
  expect((await deliver(ID, { source, targets: to('b') })).phase).toBe('Ready');
});

test('a cluster whose new label takes it out of the targets still runs the hooks of a removal', async () => {
  const { deliver, chart, members, setCluster } = await fleetWithSources();
  await setCluster('a', { labels: { env: 'prod' } });
  const hook = mapWith('', '{ name: bye, annotations: { helm.sh/hook: pre-delete } }');
  const source = await chart(`${mapWith('')}---\n${hook}`, {
    values: { env: '${slipway.labels.env}' },
  });
  await deliver(ID, { source, targets: { selector: { matchLabels: { env: 'prod' } } } });

  const written = [];
  members.a.onRequest = async ({ body }) => written.push(body?.metadata?.name);
  await setCluster('a', { labels: { env: 'dev' } });
  await deliver(ID);
  expect(written).toContain('bye');
  expect(members.a.all('configmaps')).toEqual([]);
});

describe('a Secret by reference', () => {
  const SPEC = { secretsFrom: [{ name: 'token' }], targets: to('a') };
  const metadata = {
    namespace: ADMIN,
    name: 'token',
    labels: { 'slipway.dev/deliverable': 'true' },
  };
  const setToken = (hub, token) =>
    hub.client.apply(secrets, { metadata, data: { token: toBase64(token) } });

  test('leaves no former value on the hub once every cluster has the new one', async () => {
    const { deliver, hub, read } = await fleetWithSources();
    for (const token of ['first', 'second']) {
      await setToken(hub, token);
      await deliver(ID, SPEC);
    }
    expect(findUnusedPins(read(ID))).toBeDefined();
    const { source } = await deliver(ID);
    expect(findUnusedPins(read(ID))).toBeUndefined();
    const stored = hub.all('secrets').filter(({ type }) => type === 'slipway.dev/content');
    expect(stored.map((secret) => secret.metadata.name)).toEqual([`content-${source.pin}-0`]);
  });

  test('stalls on a hub that has lost both the Secret and the pin, and goes on when the Secret is back', async () => {
    const [old, restored] = [await fleetWithSources(), await fleetWithSources()];
    await setToken(old.hub, 'first');
    await old.deliver(ID, SPEC);
    restored.hub.objects.set(`distributions/${ID}`, old.read(ID));
    expect((await restored.deliver(ID)).reason).toBe('RevisionLost');
    await setToken(restored.hub, 'first');
    expect((await restored.deliver(ID)).phase).toBe('Ready');
  });
});
