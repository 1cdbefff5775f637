import { createPrivateKey, X509Certificate } from 'node:crypto';
import { compareSync, hashSync } from 'bcryptjs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { toBase64 } from '../../../../src/kube/builtin.ts';
import { createAuthority, issueCertificate } from '../../../../src/pki/certificates.ts';
import { times } from '../../../support/heavy-input.ts';
import {
  asLive,
  objectOf,
  random,
  release,
  secret,
  textsOf,
  workload,
} from '../../../support/sources/generated.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

afterEach(() => vi.useRealTimers());

describe('generated certificates', async () => {
  // RSA keys are slow to make. An install and an upgrade need four that differ.
  const authorities = await Promise.all(times(4, () => createAuthority('ca')));

  function chartOf({ services = { web: ['web'] }, givenAuthority, isUpgrade, withFile } = {}) {
    const unused = authorities.slice(isUpgrade ? 2 : 0);
    return async () => {
      const ca = givenAuthority ?? unused.shift();
      const secrets = Object.entries(services).map(async ([name, hosts]) => {
        const pair = await issueCertificate(ca, { commonName: name, hosts, keyType: 'ec' });
        return secret({ ca: ca.cert, ...pair }, name);
      });
      const file = `ca: |\n  ${ca.cert.replaceAll('\n', '\n  ')}\njson: ${JSON.stringify(ca.cert)}`;
      return [
        secret({ password: random() }),
        workload({ annotations: { checksum: random() } }),
        objectOf('Webhook', 'web', { caBundle: toBase64(ca.cert) }),
        ...(await Promise.all(secrets)),
        ...(withFile ? [objectOf('ConfigMap', 'file', { data: { file } })] : []),
      ];
    };
  }
  const upgrade = (earlier, options) =>
    release(chartOf({ ...options, isUpgrade: true }), [earlier]);

  function expectRenewed(kept, earlier) {
    const [password, pod, webhook, ...secrets] = kept.objects;
    expect(password).toEqual(earlier.objects[0]);
    expect(pod).not.toEqual(earlier.objects[1]);
    for (const { ca, cert, key } of secrets.map(textsOf)) {
      const certificate = new X509Certificate(cert);
      expect(cert).not.toBe(textsOf(earlier.objects[3]).cert);
      expect(certificate.verify(new X509Certificate(ca).publicKey)).toBe(true);
      expect(certificate.checkPrivateKey(createPrivateKey(key))).toBe(true);
      expect(webhook.caBundle).toBe(toBase64(ca));
    }
  }

  test('are kept by an upgrade and by a takeover', async () => {
    const earlier = await release(chartOf());
    expect((await upgrade(earlier)).objects).toEqual(earlier.objects);
    expect((await upgrade(asLive(earlier))).objects).toEqual(earlier.objects);
  });

  test('reach a new field in the form that it has there', async () => {
    const kept = await upgrade(await release(chartOf()), { withFile: true });
    expect(kept.objects.at(-1)).toEqual((await chartOf({ withFile: true })()).at(-1));
  });

  test.each([
    ['another name', { web: ['web', 'www'] }],
    ['another certificate from the same CA', { web: ['web'], api: ['api'] }],
  ])('are renewed together for %s', async (_, services) => {
    const earlier = await release(chartOf());
    expectRenewed(await upgrade(earlier, { services }), earlier);
  });

  test('are renewed together in their last 30 days, and no sooner', async () => {
    const earlier = await release(chartOf());
    vi.setSystemTime(Date.now() + 334 * DAY_MS);
    expect((await upgrade(earlier)).objects).toEqual(earlier.objects);
    for (const days of [2, 100]) {
      vi.setSystemTime(Date.now() + days * DAY_MS);
      expectRenewed(await upgrade(earlier), earlier);
    }
  });

  test('are renewed if the live ones are damaged', async () => {
    const earlier = await release(chartOf());
    const live = structuredClone(asLive(earlier));
    live.objects[3].data.key = toBase64('lost');
    expectRenewed(await upgrade(live), earlier);
  });

  test('follow a CA that the user gives', async () => {
    const [one, other] = authorities;
    const earlier = await release(chartOf({ givenAuthority: one }));
    expect((await upgrade(earlier, { givenAuthority: one })).objects).toEqual(earlier.objects);
    expectRenewed(await upgrade(earlier, { givenAuthority: other }), earlier);
  });
});

describe('a bcrypt hash', () => {
  const htpasswd = (password, user = 'bob') => `${user}:${hashSync(password, 4)}`;
  const isFor = (line, password) => compareSync(password, line.split(':')[1]);
  const textsIn = ({ objects }) => textsOf(objects[0]);

  test.each([
    ['a Secret', (password) => ({ password }), () => undefined],
    ['the values', () => ({}), (password) => [{ auth: { password } }]],
  ])('of a password that is given in %s is kept until that changes', async (_, more, values) => {
    const releaseWith = (password, earlier) =>
      release(
        () => [secret({ line: htpasswd(password), ...more(password) })],
        earlier,
        values(password),
      );
    const earlier = await releaseWith('one', []);
    expect((await releaseWith('one', [earlier])).objects).toEqual(earlier.objects);
    expect(isFor(textsIn(await releaseWith('two', [earlier])).line, 'two')).toBe(true);
  });

  test('of a password that cannot be found is made again', async () => {
    const earlier = await release(() => [secret({ line: htpasswd('one') })]);
    const kept = await release(() => [secret({ line: htpasswd('two') })], [earlier]);
    expect(isFor(textsIn(kept).line, 'two')).toBe(true);
  });

  test('of a generated password fits the kept one, also when it is new', async () => {
    const chart =
      (user) =>
      (password = random()) => [
        secret({ password, ...(user && { line: htpasswd(password, user) }) }),
      ];
    const first = await release(chart());
    const second = await release(chart('bob'), [first]);
    expect(isFor(textsIn(second).line, textsIn(first).password)).toBe(true);
    const third = await release(chart('alice'), [second]);
    expect(textsIn(third).line).toBe(textsIn(second).line.replace('bob', 'alice'));
  });

  test('stays with its password among more of them than are tried', async () => {
    const chart = () =>
      times(40, (index) => {
        const password = random();
        return secret({ password, line: htpasswd(password) }, `user-${index}`);
      });
    const earlier = await release(chart);
    expect((await release(chart, [earlier])).objects).toEqual(earlier.objects);
  });

  test('is not computed at a cost that the chart chooses', async () => {
    const chart = () => [secret({ password: random(), line: `bob:$2a$31$${random(53)}` })];
    const earlier = await release(chart);
    expect(textsIn(await release(chart, [earlier])).password).toBe(textsIn(earlier).password);
  });
});
