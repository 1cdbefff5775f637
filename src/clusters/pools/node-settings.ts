// The labels and taints that a worker's Node has from its pool.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { annotations, labels } from '../../api/names.ts';
import type { MachineGroup } from '../../api/provisioned-cluster.ts';
import { omit, removalOf } from '../../common/json.ts';
import type { Node } from '../../kube/builtin.ts';
import type { Taint } from '../../kube/taints.ts';
import { poolNameOf, poolOf, type MachineCounts } from './groups.ts';

export interface NodeSettings {
  labels: Record<string, string>;
  taints: Taint[];
}

/** Keeps Pods off a Node until the hub has given it the labels that its kubelet may not set. */
const UNLABELLED: Taint = { key: 'slipway.dev/unlabelled', effect: 'NoSchedule' };

const KUBERNETES_LABEL = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const KUBELET_LABEL = /^([^/]*\.)?(kubelet|node)\.kubernetes\.io\//;

/** A kubelet that is given any other label under kubernetes.io or k8s.io refuses to start. */
const mayKubeletSet = (key: string): boolean =>
  !KUBERNETES_LABEL.test(key) || KUBELET_LABEL.test(key);

/**
 * Cilium and the AWS storage drivers keep Pods off a Node with such a taint until their agents run.
 * The autoscaler reserves two prefixes for taints of that kind.
 */
export const isAgentTaint = (key: string): boolean =>
  /\/agent-not-ready$|^(startup|ignore)-taint\.cluster-autoscaler\.kubernetes\.io\//.test(key);

/** What the annotation on a Node holds: which of its labels and taints are the pool's. */
const record = z.object({ labels: z.array(z.string()), taints: z.array(z.string()) });

/** A Node has at most one taint for each key and effect. */
const taintIdOf = ({ key, effect }: Taint): string => `${key}:${effect}`;

/** Undefined for a master, and for a machine whose pool has been taken out of the spec. */
export function nodeSettingsOf(spec: MachineCounts, group: MachineGroup): NodeSettings | undefined {
  const pool = poolOf(spec, group);
  if (group.role === 'master' || (group.pool && !pool)) return undefined;
  return {
    labels: { ...pool?.labels, [labels.pool]: poolNameOf(group) },
    taints: pool?.taints ?? [],
  };
}

/** What the kubelet registers its Node with, so that no Pod can land there without them. */
export function registrationOf(settings: NodeSettings): NodeSettings {
  const withheld = Object.keys(settings.labels).filter((key) => !mayKubeletSet(key));
  return {
    labels: omit(settings.labels, ...withheld),
    taints: withheld.length > 0 ? [...settings.taints, UNLABELLED] : settings.taints,
  };
}

/** The value of the Node's `pool-settings` annotation. */
export const formatRecord = (settings: NodeSettings): string =>
  JSON.stringify({
    labels: Object.keys(settings.labels).sort(),
    taints: settings.taints.map(taintIdOf).sort(),
  });

/** The cluster's owner may have edited the annotation. Nothing is then known to be the pool's, so nothing is removed. */
function recordOn({ metadata }: Node): z.output<typeof record> {
  try {
    return record.parse(JSON.parse(metadata.annotations?.[annotations.poolSettings] ?? ''));
  } catch {
    return { labels: [], taints: [] };
  }
}

/**
 * The merge patch that gives the Node its pool's labels and taints, and takes away those that the pool no
 * longer has. All others stay. Undefined if nothing is to change.
 */
export function nodePatchFor(node: Node, wanted: NodeSettings): object | undefined {
  const { labels: present = {}, resourceVersion } = node.metadata;
  const earlier = recordOn(node);
  const obsolete = earlier.labels.filter((key) => !Object.hasOwn(wanted.labels, key));
  const taints = taintsFor(node, wanted.taints, earlier.taints);
  const text = formatRecord(wanted);
  const isUpToDate =
    node.metadata.annotations?.[annotations.poolSettings] === text &&
    Object.entries(wanted.labels).every(([key, value]) => present[key] === value) &&
    isDeepStrictEqual(taints, node.spec?.taints ?? []);
  if (isUpToDate) return undefined;
  return {
    metadata: {
      // The taints are replaced as a whole, and Kubernetes changes them too.
      resourceVersion,
      labels: { ...removalOf(obsolete), ...wanted.labels },
      annotations: { [annotations.poolSettings]: text },
    },
    spec: { taints },
  };
}

function taintsFor({ spec }: Node, wanted: readonly Taint[], earlier: readonly string[]): Taint[] {
  const wantedById = new Map(wanted.map((taint) => [taintIdOf(taint), taint]));
  const kept = (spec?.taints ?? []).filter((taint) => {
    const id = taintIdOf(taint);
    const own = wantedById.get(id);
    if (own) return (own.value ?? '') === (taint.value ?? '');
    return !earlier.includes(id) && id !== taintIdOf(UNLABELLED);
  });
  const keptIds = new Set(kept.map(taintIdOf));
  // An agent removes its own taint once it runs, so that one is only for a Node that is starting.
  const missing = wanted.filter(
    (taint) => !keptIds.has(taintIdOf(taint)) && !isAgentTaint(taint.key),
  );
  return [...kept, ...missing];
}
