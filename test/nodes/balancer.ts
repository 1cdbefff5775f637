import { get } from 'node:https';
import { answerFor, startRelay } from './network.ts';

const API_PORT = 6443;
const CHECK_INTERVAL_MS = 2000;

/**
 * Plays the load balancer or virtual address in front of a cluster's masters. `registered` gives the
 * addresses that the platform has put behind `endpoint`. Nodes reach the balancer at `address`, and the hub at `loopbackPort`.
 */
export async function startBalancer(endpoint, registered) {
  const [host, port] = endpoint.split(':');
  let lastCheck = { at: 0, targets: Promise.resolve([]) };
  let turn = 0;

  async function findTargets() {
    const addresses = await registered();
    const health = await Promise.all(addresses.map(isHealthy));
    // As on AWS, traffic goes to all when none is healthy.
    return health.includes(true) ? addresses.filter((_, index) => health[index]) : addresses;
  }

  async function choose() {
    if (Date.now() - lastCheck.at > CHECK_INTERVAL_MS) {
      const earlier = lastCheck.targets;
      lastCheck = { at: Date.now(), targets: findTargets().catch(() => earlier) };
    }
    const targets = await lastCheck.targets;
    return targets.length > 0 && { host: targets[turn++ % targets.length], port: API_PORT };
  }

  const address = await answerFor(host);
  const forNodes = await startRelay(address, Number(port), choose);
  const forHub = await startRelay('127.0.0.1', 0, choose);
  return {
    host,
    address,
    loopbackPort: forHub.address().port,
    close() {
      forNodes.close();
      forHub.close();
    },
  };
}

/** Like a cloud's health check, this one has no CA to verify the server with. */
function isHealthy(host) {
  const signal = AbortSignal.timeout(CHECK_INTERVAL_MS);
  const request = { host, port: API_PORT, path: '/readyz', rejectUnauthorized: false, signal };
  return new Promise((resolve) => {
    get(request, (response) => resolve(response.resume().statusCode === 200)).on('error', () =>
      resolve(false),
    );
  });
}
