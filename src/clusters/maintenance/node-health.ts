// Whether a Node can run Pods. A symptom completes a sentence that starts with the machine's name.
import type { Machine } from '../../api/provisioned-cluster.ts';
import { plainVersion } from '../../common/versions.ts';
import type { Node } from '../../kube/builtin.ts';
import { isAgentTaint } from '../pools/node-settings.ts';

/** How long the nodes of a new cluster have to become able to run Pods. */
export const READY_TIMEOUT_MINUTES = 15;

/** A kubelet with an external cloud provider registers with this taint, and the cloud controller removes it. */
export const UNINITIALIZED_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';

/** Kubernetes' own taints, for a cordon and for pressure on memory or disk. */
const CONDITION_TAINT_PREFIX = 'node.kubernetes.io/';

/** Compares provider ids and not names, because AWS gives the name of a terminated instance to a new one. */
export const isNodeOf = ({ providerID }: Machine, node: Node | undefined): node is Node =>
  providerID !== undefined && node?.spec?.providerID === providerID;

export const nodeOf = (machine: Machine, nodes: readonly Node[]): Node | undefined =>
  nodes.find((node) => isNodeOf(machine, node));

export const addressOf = (node: Node | undefined): string | undefined =>
  node?.status?.addresses?.find(({ type }) => type === 'InternalIP')?.address;

export function kubeletVersionOf(node: Node | undefined): string | undefined {
  const reported = node?.status?.nodeInfo?.kubeletVersion;
  return reported ? plainVersion(reported) : undefined;
}

const blockingTaints = (node: Node | undefined): string[] =>
  (node?.spec?.taints ?? [])
    .filter(({ effect }) => effect !== 'PreferNoSchedule')
    .map(({ key }) => key);

/** Why the Node makes its machine unhealthy, if it does. Taints that the cluster's owner chose do not count. */
export function nodeSymptom(node: Node | undefined): string | undefined {
  if (!node) return 'has no Node';
  const isTrue = (condition: string): boolean =>
    (node.status?.conditions ?? []).some(
      ({ type, status }) => type === condition && status === 'True',
    );
  if (!isTrue('Ready')) return 'is not Ready';
  if (isTrue('NetworkUnavailable')) return 'has no network for Pods';
  const taint = blockingTaints(node).find(
    (key) => key === UNINITIALIZED_TAINT || isAgentTaint(key),
  );
  return taint && `still has the taint ${taint}`;
}

/** Why the Node takes no new Pods. That is no reason for a repair, but a new machine cannot take over from an old one. */
export function schedulingSymptom(node: Node | undefined): string | undefined {
  if (node?.spec?.unschedulable) return 'is cordoned';
  const taint = blockingTaints(node).find((key) => key.startsWith(CONDITION_TAINT_PREFIX));
  return taint && `has the taint ${taint}`;
}
