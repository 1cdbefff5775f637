// Decides what happens to a delivered object that its owner no longer wants on a cluster.
import { annotations } from '../../api/names.ts';
import type { ObjectMeta } from '../../kube/objects.ts';
import { groupKindOf, type ObjectType } from '../../kube/refs.ts';

export type PruneDecision =
  | { action: 'delete' }
  /** It keeps running, and is no longer managed. `why` follows "because" in the Event. */
  | { action: 'release'; why?: string }
  /** It keeps running until the Distribution or Application `to` takes it over. */
  | { action: 'handOver'; to: string };

type Marks = Pick<ObjectMeta, 'labels' | 'annotations'>;

export interface PruneContext {
  /** The workflow id of another owner that wants the object on this cluster, and may take it. */
  successor?: string;
  /** The owner is leaving the cluster, and has `spec.keepOnDelete`. */
  keepsCopies?: boolean;
  /** The spec still names the object, and the cluster is being given an earlier revision. */
  isRolledBack?: boolean;
  /** The marks in the owner's spec, which the cluster may never have received. */
  specified?: Marks;
}

export const NAMESPACE = 'Namespace';
export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** Deleting one of these destroys data that no manifest can bring back. */
const KINDS_WITH_DATA = [
  NAMESPACE,
  CRD,
  'PersistentVolumeClaim',
  'PersistentVolume',
  'VolumeSnapshot.snapshot.storage.k8s.io',
  'VolumeSnapshotContent.snapshot.storage.k8s.io',
];

export const holdsData = (type: ObjectType): boolean => KINDS_WITH_DATA.includes(groupKindOf(type));

/** The marks by which Helm, Flux and Argo CD are told to keep an object. */
const KEEP_MARKS = {
  'helm.sh/resource-policy': /^keep$/i,
  'kustomize.toolkit.fluxcd.io/prune': /^disabled$/i,
  'argocd.argoproj.io/sync-options': /(^|,)\s*(Prune|Delete)=(false|confirm)\s*(,|$)/i,
};

export const KEEP_MARK_KEYS = Object.keys(KEEP_MARKS);

/** Flux reads its mark from labels too, and a mark in the wrong place must not cost data. */
const valuesOf = (marks: Marks, key: string): string[] =>
  [marks.annotations?.[key], marks.labels?.[key]].flatMap((value) => value?.trim() ?? []);

/** The key of the mark that asks to keep the object. Slipway's own mark overrules those of other tools. */
export function keepMarkIn(marks: Marks): string | undefined {
  const prune = valuesOf(marks, annotations.prune);
  // Only an exact "true" allows a deletion, so that a typo keeps the object.
  if (prune.length > 0) {
    return prune.every((value) => value === 'true') ? undefined : annotations.prune;
  }
  return Object.entries(KEEP_MARKS).find(([key, keeps]) =>
    valuesOf(marks, key).some((value) => keeps.test(value)),
  )?.[0];
}

/** Why Slipway must not delete this object. Undefined if it may. */
export function protectionOf(
  type: ObjectType,
  live: Marks,
  specified: Marks = {},
): string | undefined {
  const mark = keepMarkIn(live) ?? keepMarkIn(specified);
  if (mark) return `its ${mark} mark keeps it`;
  const isPrunable = valuesOf(live, annotations.prune).length > 0;
  return holdsData(type) && !isPrunable
    ? `it may hold data, and lacks the annotation ${annotations.prune}: "true"`
    : undefined;
}

export function decidePrune(
  type: ObjectType,
  live: Marks,
  { successor, keepsCopies, isRolledBack, specified }: PruneContext,
): PruneDecision {
  if (successor) return { action: 'handOver', to: successor };
  if (isRolledBack && live.annotations?.[annotations.takenOver]) {
    return { action: 'release', why: 'it was there before the revision that was rolled back' };
  }
  const why = keepsCopies ? 'spec.keepOnDelete is set' : protectionOf(type, live, specified);
  return why ? { action: 'release', why } : { action: 'delete' };
}
