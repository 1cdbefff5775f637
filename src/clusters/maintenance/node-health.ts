// Whether a Node can run Pods. Each answer completes a sentence that starts with its machine's name.
import type { Node } from '../../kube/builtin.ts';

/** A kubelet with an external cloud provider registers with it, and the cloud controller lifts it. */
export const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';

/** Cilium and the AWS storage drivers keep Pods off a Node with such a taint until their agents run. */
const AGENT_TAINT_SUFFIX = '/agent-not-ready';
/** Kubernetes' own taints, for a cordon and for pressure on memory or disk. */
const CONDITION_TAINT_PREFIX = 'node.kubernetes.io/';

const barringTaints = (node: Node | undefined): string[] =>
  (node?.spec?.taints ?? [])
    .filter(({ effect }) => effect !== 'PreferNoSchedule')
    .map(({ key }) => key);

/** What makes a machine unhealthy. Taints that the cluster's owner chose do not. */
export function nodeSymptom(node: Node | undefined): string | undefined {
  if (!node) return 'has no Node';
  const holds = (condition: string): boolean =>
    (node.status?.conditions ?? []).some(
      ({ type, status }) => type === condition && status === 'True',
    );
  if (!holds('Ready')) return 'is not Ready';
  if (holds('NetworkUnavailable')) return 'has no network for Pods';
  const taint = barringTaints(node).find(
    (key) => key === UNINITIALIZED_TAINT || key.endsWith(AGENT_TAINT_SUFFIX),
  );
  return taint && `still has the taint ${taint}`;
}

/** What is no reason to repair a machine, but keeps a new one from taking over from another. */
export function schedulingSymptom(node: Node | undefined): string | undefined {
  if (node?.spec?.unschedulable) return 'is cordoned';
  const taint = barringTaints(node).find((key) => key.startsWith(CONDITION_TAINT_PREFIX));
  return taint && `has the taint ${taint}`;
}
