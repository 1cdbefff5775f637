// Names are answered by a fake resolver. Sockets are opened only where every answer is this file's own listener.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { liqoAnnotations } from '../../../src/api/liqo-names.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { withAddressGuard } from '../../../src/peering/credentials/address-guard.ts';
import { openLink } from '../../../src/peering/peers/link.ts';

const ELSEWHERE = { server: 'https://consumer.example' };
const ON_THIS_MACHINE = { server: 'https://127.0.0.1:6443' };

function guard(endpoint, chosenBy, ...addresses) {
  const asked = [];
  const resolve = (name, _options, done) => {
    asked.push(name);
    const found = addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));
    process.nextTick(done, null, found);
  };
  const options = { source: 'Secret a/b', chosenBy, resolve };
  return { asked, guarded: withAddressGuard({ ...endpoint, credentials: {} }, options) };
}

/** Calls the lookup as a socket would, without a socket. */
const lookUp = (chosenBy, addresses, options = { all: true }) =>
  promisify(guard({ server: 'https://peer.invalid' }, chosenBy, ...addresses).guarded.lookup)(
    'peer.invalid',
    options,
  );

describe("a peer's name", () => {
  test.for([
    [['169.254.169.254']],
    [['::ffff:169.254.169.254']],
    [['64:ff9b::a9fe:a9fe']],
    [['fe80::1']],
    [['fd00:ec2::254']],
    [['100.100.100.200']],
    [['0.0.0.0']],
    [['::']],
    [['192.0.2.1', '169.254.169.254']],
  ])('cannot lead the hub to %j', async ([addresses]) => {
    for (const chosenBy of [ELSEWHERE, ON_THIS_MACHINE]) {
      await expect(lookUp(chosenBy, addresses)).rejects.toThrow(
        'in Secret a/b, apiServer resolves to a link-local or metadata address',
      );
    }
  });

  test.for(['127.0.0.1', '127.1.2.3', '::1', '::ffff:127.0.0.1'])(
    'may lead to %s only if the hub reaches the consumer on its own machine',
    async (address) => {
      const behindProxy = { ...ON_THIS_MACHINE, proxyURL: 'http://proxy.example' };
      for (const chosenBy of [ELSEWHERE, behindProxy]) {
        await expect(lookUp(chosenBy, [address])).rejects.toThrow("the hub's own loopback address");
      }
      expect(await lookUp(ON_THIS_MACHINE, [address])).toMatchObject([{ address }]);
    },
  );

  test('may lead to a private address', async () => {
    expect(await lookUp(ELSEWHERE, ['10.0.0.1', 'fd12::1'])).toHaveLength(2);
    expect(await lookUp(ELSEWHERE, ['10.0.0.1', 'fd12::1'], {})).toBe('10.0.0.1');
  });
});

test.for([
  { server: 'https://127.0.0.1:6443' },
  { server: 'https://[::1]:6443' },
  { server: 'https://peer.invalid', proxyURL: 'http://2130706433:3128' },
])(
  'the loopback address in %j, for which no socket would make a lookup, is refused at once',
  (endpoint) => {
    expect(() => guard(endpoint, ELSEWHERE)).toThrow(
      expect.objectContaining({ reason: 'InvalidAddress' }),
    );
  },
);

describe.for([
  ['server', (port) => ({ server: `https://peer.invalid:${port}` })],
  [
    'HTTP proxy',
    (port) => ({ server: 'https://behind.invalid', proxyURL: `http://peer.invalid:${port}` }),
  ],
  [
    'HTTPS proxy',
    (port) => ({ server: 'https://behind.invalid', proxyURL: `https://peer.invalid:${port}` }),
  ],
])("a connection to a peer's %s", ([, endpointAt]) => {
  async function call(chosenBy) {
    let connections = 0;
    const listener = createServer((socket) => {
      connections++;
      socket.once('data', () => socket.end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n'));
      socket.on('error', () => undefined);
    });
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const { guarded, asked } = guard(endpointAt(listener.address().port), chosenBy, '127.0.0.1');
    const client = KubeClient.to(guarded);
    onTestFinished(() => {
      client.close();
      listener.close();
    });
    const { message } = await client.version().catch((error) => error);
    return { message, asked, connections };
  }

  test('is not opened if the name resolves to a refused address', async () => {
    expect(await call(ELSEWHERE)).toEqual({
      message: expect.stringContaining("resolves to the hub's own loopback address"),
      asked: ['peer.invalid'],
      connections: 0,
    });
  });

  test('goes to the very answer that was checked, so the name cannot change it', async () => {
    expect(await call(ON_THIS_MACHINE)).toMatchObject({ asked: ['peer.invalid'], connections: 1 });
  });
});

describe("a consumer's link, which makes no connection until it is used,", () => {
  const ADDRESSES = {
    remote: 'https://consumer.example',
    local: 'https://127.0.0.1:6443',
    provider: 'https://127.0.0.1:7443',
  };
  const hub = {
    get: async (_, { name }) => ({
      metadata: { name },
      spec: { apiServer: ADDRESSES[name], token: btoa('token') },
    }),
  };
  const linkTo = (server, provider, consumer) => {
    const kubeconfig = renderKubeconfig('peer', { server, credentials: { token: 'token' } });
    const annotations = { [liqoAnnotations.remoteNamespace]: 'tenant' };
    const secret = { metadata: { name: 'link', annotations }, data: secretData({ kubeconfig }) };
    return openLink(hub, secret, provider, consumer);
  };

  test('is guarded by where the hub reaches that consumer', async () => {
    const server = 'https://127.0.0.1:8443';
    await expect(linkTo(server, 'provider', 'remote')).rejects.toThrow('loopback');
    expect((await linkTo(server, 'provider', 'local')).client.endpoint.lookup).toBeDefined();
  });

  test("may use the address that an administrator gave for the Peering's provider", async () => {
    const { client } = await linkTo(ADDRESSES.provider, 'provider', 'remote');
    expect(client.endpoint.server).toBe(ADDRESSES.provider);
    await expect(linkTo(ADDRESSES.provider, undefined, 'remote')).rejects.toThrow('loopback');
  });
});
