import { isIPv4 } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../../src/common/wait.ts';
import { startConnectProxy } from '../../src/sandbox/confinement/connect-proxy.ts';
import { freePort } from '../../src/sandbox/processes/ports.ts';
import { readBootData } from '../../src/sandbox/simulator/boot-data.ts';
import { versionIn } from '../../src/sandbox/simulator/machine.ts';
import { startBalancer } from './balancer.ts';
import { findMachineImage } from './image/machine-image.ts';
import { GATEWAY, startRelay } from './network.ts';
import { bootNode } from './node.ts';

const POLL_INTERVAL_MS = 1000;

/**
 * A farm keeps one real node for each `SimulatedMachine` that `listMachines` gives, on any platform.
 * - `loopbackPorts` are the ports of the sandbox's 127.0.0.1 that nodes can reach on their own 127.0.0.1.
 * - `environment` is added to that of cloud-init, and so of the user data's commands.
 */
export async function startFarm({ folder, listMachines, loopbackPorts = [], environment = {} }) {
  /** By machine id: the node, with its `machine`, `userData` and `bootData`. */
  const nodes = new Map();
  const balancers = new Map();
  const stopping = new AbortController();
  let failure;

  const proxyPort = await freePort();
  await startConnectProxy(proxyPort, (endpoint) => balancers.get(endpoint)?.loopbackPort);
  const relays = await Promise.all(
    loopbackPorts.map((port) => startRelay(GATEWAY, port, () => ({ host: '127.0.0.1', port }))),
  );

  async function addressesBehind(endpoint) {
    const all = [...nodes.values()];
    const isBehind = await Promise.all(all.map(({ machine }) => machine.isBehind(endpoint)));
    return all.filter((_, index) => isBehind[index]).map(({ address }) => address);
  }

  async function balancerOf(kubeadm) {
    const endpoint =
      kubeadm.controlPlaneEndpoint ?? kubeadm.discovery.bootstrapToken.apiServerEndpoint;
    if (!balancers.has(endpoint)) {
      balancers.set(endpoint, await startBalancer(endpoint, () => addressesBehind(endpoint)));
    }
    return balancers.get(endpoint);
  }

  async function boot(machine) {
    // Only the boot data tells the endpoint, which must lead somewhere before kubeadm runs.
    const bootData = await machine.bootData();
    if (bootData === undefined) return;
    const { kubeadm } = readBootData(bootData);
    const { host, address } = await balancerOf(kubeadm);
    const userData = (await machine.userData?.()) ?? bootData;
    const node = await bootNode({
      id: machine.id,
      folder,
      image: await findMachineImage(versionIn(await machine.image())),
      userData,
      nodeName: kubeadm.nodeRegistration.name,
      hosts: isIPv4(host) ? [] : [`${address} ${host}`],
      loopbackPorts,
      environment,
    });
    nodes.set(machine.id, { ...node, machine, userData, bootData });
  }

  async function sync(machines) {
    for (const [id, node] of nodes) {
      if (machines.some((machine) => machine.id === id)) continue;
      await node.destroy();
      nodes.delete(id);
    }
    for (const machine of machines.filter(({ id }) => !nodes.has(id))) await boot(machine);
  }

  async function follow() {
    while (!stopping.signal.aborted) {
      await sync(await listMachines());
      await sleep(POLL_INTERVAL_MS);
    }
  }
  const following = follow().catch((error) => (failure = error));

  return {
    /** For the account's `apiProxyURL`. */
    proxyURL: `http://127.0.0.1:${proxyPort}`,
    /** In the order in which they booted. */
    nodes: () => [...nodes.values()],

    /** Repeats `check` until it stops throwing, but gives up as soon as a boot has failed. */
    async eventually(check, timeoutMs = 240_000) {
      let lastError;
      const passes = async () => {
        if (failure) throw failure;
        try {
          return { result: await check() };
        } catch (error) {
          lastError = error;
        }
        const failed = [...nodes.values()].find((node) => node.hasFailed());
        if (failed) throw new Error(`${failed.hostname} (${failed.machine.id}) failed to boot`);
        return undefined;
      };
      const options = { timeoutMs, intervalMs: 500, onTimeout: () => lastError };
      return (await waitFor(passes, options)).result;
    },

    async stop() {
      stopping.abort();
      await following;
      await sync([]);
      for (const listener of [...relays, ...balancers.values()]) listener.close();
    },
  };
}
