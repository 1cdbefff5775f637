import pLimit from 'p-limit';
import { pollFor, type PollOptions } from '../common/wait.ts';
import { isReady, nodes, pods, type Node, type Pod } from './builtin.ts';
import type { KubeClient } from './client.ts';
import { hasCode, ignoring } from './errors.ts';
import { keyText, namespaceOf } from './objects.ts';

export const MIRROR_POD = 'kubernetes.io/config.mirror';

const CORDON = 'node.kubernetes.io/unschedulable';
const OUT_OF_SERVICE = {
  key: 'node.kubernetes.io/out-of-service',
  value: 'nodeshutdown',
  effect: 'NoExecute',
};
const EVICTIONS_AT_ONCE = 10;
/** A DaemonSet's volumes never detach, so running out of this time is no error. */
const DETACH_PATIENCE_MS = 120_000;

interface DrainOptions extends PollOptions {
  /** Called with the reason whenever a different pod or budget blocks the drain. */
  onBlocked: (cause: string) => Promise<unknown>;
}

export const setCordon = (
  cluster: KubeClient,
  name: string,
  isCordoned: boolean,
): Promise<unknown> =>
  cluster
    .patch(nodes, { name }, { spec: { unschedulable: isCordoned || null } })
    .catch(ignoring(404));

const staysWithNode = ({ metadata }: Pod): boolean =>
  metadata.annotations?.[MIRROR_POD] !== undefined ||
  (metadata.ownerReferences ?? []).some(
    ({ kind, controller }) => controller && kind === 'DaemonSet',
  );

const toleratesCordon = ({ spec }: Pod): boolean =>
  (spec?.tolerations ?? []).some(
    ({ key = CORDON, effect = 'NoSchedule' }) => key === CORDON && effect === 'NoSchedule',
  );

/**
 * Empties a node within its pods' disruption budgets. Returns what was still in the way when time was
 * up. A node that is not Ready is not waited for: its pods serve nobody, and could never report their end.
 */
export async function drain(
  cluster: KubeClient,
  name: string,
  { onBlocked, ...options }: DrainOptions,
): Promise<string | undefined> {
  await setCordon(cluster, name, true);
  let cause: string | undefined;
  let found: Set<string | undefined> | undefined;
  const isEmpty = async (): Promise<boolean> => {
    const node = await cluster.get(nodes, { name });
    if (!node) return true;
    const isAlive = isReady(node);
    const present = await cluster.list(pods, { fieldSelector: `spec.nodeName=${name}` });
    found ??= new Set(present.map(({ metadata }) => metadata.uid));
    // A pod that tolerates the cordon would be recreated here for ever, so only the first of them is evicted.
    const left = present.filter(
      (pod) => !staysWithNode(pod) && (found?.has(pod.metadata.uid) || !toleratesCordon(pod)),
    );
    const refusals = await pLimit(EVICTIONS_AT_ONCE).map(left, (pod) =>
      evict(cluster, pod, isAlive),
    );
    const [first] = left;
    if (!isAlive || !first) return true;
    const reported = cause;
    cause = refusals.find(Boolean) ?? `Pod ${keyText(first.metadata)} is still terminating`;
    if (cause !== reported && refusals.some(Boolean)) await onBlocked(cause);
    return false;
  };
  if (!(await pollFor(isEmpty, options))) return cause;

  const hasDetached = async (): Promise<boolean> => {
    const node = await cluster.get(nodes, { name });
    return !node || !isReady(node) || !node.status?.volumesAttached?.length;
  };
  await pollFor(hasDetached, { ...options, timeoutMs: DETACH_PATIENCE_MS });
  return undefined;
}

/**
 * For the Node of a machine that is gone. Its kubelet never reports that it has unmounted its volumes,
 * so without this taint Kubernetes waits six minutes before it lets another node attach them. The taint
 * counts only while the Node exists, so this waits for the volumes to be detached.
 */
export async function releaseVolumes(
  cluster: KubeClient,
  { metadata: { name, uid } }: Node,
  signal: AbortSignal,
): Promise<void> {
  const isReleased = async (): Promise<boolean> => {
    const node = await cluster.get(nodes, { name });
    if (!node || node.metadata.uid !== uid) return true;
    const { metadata, spec: { taints = [] } = {}, status } = node;
    if (taints.some(({ key }) => key === OUT_OF_SERVICE.key)) {
      return !status?.volumesAttached?.length;
    }
    const tainting = {
      metadata: { resourceVersion: metadata.resourceVersion },
      spec: { taints: [...taints, OUT_OF_SERVICE] },
    };
    await cluster.patch(nodes, { name }, tainting).catch(ignoring(404, 409));
    return false;
  };
  await pollFor(isReleased, { signal, intervalMs: 5000, timeoutMs: DETACH_PATIENCE_MS });
}

/** Returns the refusal, if there is one. A pod under two budgets gets a 500. */
async function evict(cluster: KubeClient, pod: Pod, isAlive: boolean): Promise<string | undefined> {
  const metadata = { ...pod.metadata, namespace: namespaceOf(pod) };
  if (metadata.deletionTimestamp) return undefined;
  try {
    await cluster.evict(metadata, isAlive ? undefined : 1);
    return undefined;
  } catch (error) {
    if (!hasCode(error, 400, 403, 429, 500)) throw error;
    return `Pod ${keyText(metadata)} cannot be evicted: ${error.status.details?.causes?.[0]?.message ?? error.message}`;
  }
}
