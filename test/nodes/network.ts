// The network of a run: one bridge, in the namespace that the tests and the sandbox are in.
import { once } from 'node:events';
import { connect, createServer, isIPv4 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { exec } from './exec.ts';
import { findPackages } from './image/packages.ts';

const BRIDGE = 'nodes';
export const GATEWAY = '10.77.0.1';

let lastNode = 1;
let lastNamedHost = 0;

/** Runs the `ip` of the unpacked packages, since the host need not have one. */
async function ip(words) {
  const packages = await findPackages();
  await exec(join(packages, 'usr/bin/ip'), words.split(' '), {
    env: { LD_LIBRARY_PATH: join(packages, 'usr/lib/x86_64-linux-gnu') },
  });
}

export async function createNetwork() {
  if (Object.keys(networkInterfaces()).length > 0) {
    throw new Error('the nodes need a new network namespace, and this one is in use');
  }
  await ip('link set lo up');
  // Without a MAC address of its own, a bridge takes that of a port, which changes as nodes come and go.
  await ip(`link add ${BRIDGE} address 02:00:00:00:00:01 up type bridge`);
  await ip(`address add ${GATEWAY}/24 dev ${BRIDGE}`);
}

/** An address is never used twice, since other nodes may still have it in their ARP caches. */
export const newNodeAddress = () => GATEWAY.replace(/\d+$/, String(++lastNode));

/** Gives the network namespace of a process an `eth0` on the bridge. It goes when the namespace does. */
export const plugIn = (pid) =>
  ip(`link add node${pid} master ${BRIDGE} up type veth peer name eth0 netns ${pid}`);

/** Makes the gateway answer for an IPv4 address, or for one that stands for a name. Returns the address. */
export async function answerFor(host) {
  const address = isIPv4(host) ? host : `10.77.1.${++lastNamedHost}`;
  await ip(`address replace ${address}/32 dev ${BRIDGE}`);
  return address;
}

/** Lets the gateway answer a Pod. Its network plugin does not hide it behind the node's address. */
export const routeToPod = (podAddress, nodeAddress) =>
  ip(`route replace ${podAddress}/32 via ${nodeAddress}`);

/** Passes each connection on to the `{ host, port }` that `choose` gives, or closes it if there is none. */
export async function startRelay(host, port, choose) {
  async function relay(client) {
    client.on('error', () => client.destroy());
    const target = await choose();
    // `pipeline` throws if the client has left in the meantime.
    if (!target || client.destroyed) return void client.destroy();
    const upstream = connect({ ...target, noDelay: true });
    pipeline(client, upstream, client, () => upstream.destroy());
  }
  const server = createServer({ noDelay: true }, (client) => void relay(client));
  await once(server.listen(port, host), 'listening');
  return server;
}
