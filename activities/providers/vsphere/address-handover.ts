// Moves the API server's address off a master that is about to leave. kube-vip renews its Lease through
// its own master's API server, so it would hold the address until that had been failing for a while.
import { setTimeout as sleep } from 'node:timers/promises';
import { isReady, leases, pods } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { newestFirst } from '../../../src/kube/objects.ts';
import { KUBE_VIP, RENEW_DEADLINE_SECONDS, RETRY_SECONDS } from './kube-vip.ts';

const LEASE = { namespace: KUBE_VIP.namespace, name: 'plndr-cp-lock' };

/** kube-vip takes part in the election under its machine's host name, which is the Node's name. */
export async function handOverAddress(
  cluster: KubeClient,
  nodeName: string,
  signal: AbortSignal,
): Promise<void> {
  const lease = await cluster.get(leases, LEASE);
  if (lease?.spec?.holderIdentity !== nodeName) return;
  // The newest master is the last one that an upgrade would remove.
  const [successor] = (await cluster.list(pods, { namespace: KUBE_VIP.namespace }))
    .filter((pod) => pod.metadata.name === `${KUBE_VIP.name}-${pod.spec?.nodeName}`)
    .filter((pod) => isReady(pod) && pod.spec?.nodeName !== nodeName)
    .toSorted(newestFirst);
  if (!successor) return;
  // The holder renews the Lease every few seconds, so a condition on its resourceVersion would often fail.
  await cluster.patch(leases, LEASE, { spec: { holderIdentity: successor.spec?.nodeName } });
  // The successor announces the address at its next try. Nothing shows when the former holder lets go of it.
  await sleep((RENEW_DEADLINE_SECONDS + RETRY_SECONDS) * 1000, undefined, { signal });
}
