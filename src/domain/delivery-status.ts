import type { ClusterCondition, Inventory, ObjectRef } from '../api/distribution.ts';
import type { Verdict, Verdicts } from './delivery-plan.ts';
import type { ConditionStatus, Report, State } from './status.ts';
import { count, listed, truncate } from './text.ts';

const CONDITION_STATUS: Record<Verdict['outcome'], ConditionStatus> = {
  Delivered: 'True',
  Removed: 'True',
  Retrying: 'False',
  Refused: 'False',
  Waiting: 'False',
  Skipped: 'False',
  Offline: 'Unknown',
  Stranded: 'Unknown',
};

/** The first of these outcomes that any cluster has decides the state of the whole. */
const TROUBLES: [Verdict['outcome'], State][] = [
  ['Retrying', 'Progressing'],
  ['Refused', 'Stalled'],
  ['Offline', 'NotReady'],
  ['Waiting', 'NotReady'],
];

const FORMER_TARGETS_SHOWN = 20;
/** All messages together, so that a large fleet's status stays storable. */
const MESSAGE_BUDGET = 100_000;

export const clustersWith = (verdicts: Verdicts, ...outcomes: Verdict['outcome'][]): string[] =>
  Object.entries(verdicts).flatMap(([name, { outcome }]) =>
    outcomes.includes(outcome) ? [name] : [],
  );

export function summarizeDelivery(verdicts: Verdicts, namespace = ''): Report<Verdicts> {
  const delivered = clustersWith(verdicts, 'Delivered').length;
  const targets =
    delivered + clustersWith(verdicts, 'Retrying', 'Refused', 'Offline', 'Waiting').length;
  const say = (state: State, reason: string, message: string): Report<Verdicts> => ({
    state,
    reason,
    message,
    details: verdicts,
  });

  for (const [outcome, state] of TROUBLES) {
    const names = clustersWith(verdicts, outcome);
    const first = verdicts[names[0] ?? ''];
    if (!first) continue;
    return say(
      state,
      first.reason,
      `Delivered to ${delivered} of ${count(targets, 'cluster')}. ${listed(names)}: ${first.message}`,
    );
  }
  const aside = (label: string, outcome: Verdict['outcome']): string => {
    const names = clustersWith(verdicts, outcome);
    return names.length > 0 ? `; ${label} ${listed(names)}` : '';
  };
  const asides =
    aside('Secrets withheld from', 'Skipped') + aside('still to be removed from', 'Stranded');
  if (delivered > 0) {
    return say('Ready', 'Delivered', `Delivered to ${count(delivered, 'cluster')}${asides}`);
  }
  return say(
    'NotReady',
    'NoTargets',
    `No cluster is a target: spec.targets selects none, or no approved Cluster has ${namespace} in its spec.allowedNamespaces${asides}`,
  );
}

export function clusterConditions(
  verdicts: Verdicts,
  previous: Record<string, ClusterCondition> = {},
  now: string,
): Record<string, ClusterCondition> {
  const current = Object.entries(verdicts);
  const messageLength = Math.min(1000, Math.floor(MESSAGE_BUDGET / current.length));
  const formerTargets = Object.entries(previous)
    .filter(([name, { reason }]) => !Object.hasOwn(verdicts, name) && reason === 'ResourceDeleted')
    .sort(
      ([, a], [, b]) =>
        Date.parse(b.lastTransitionTime ?? now) - Date.parse(a.lastTransitionTime ?? now),
    )
    .slice(0, FORMER_TARGETS_SHOWN);
  const updated = current.map(
    ([name, { outcome, reason, message }]): [string, ClusterCondition] => {
      const status = CONDITION_STATUS[outcome];
      const old = previous[name];
      // True means "is there" or "is gone", so a change of reason is a transition too.
      const since = old?.status === status && old.reason === reason ? old.lastTransitionTime : now;
      return [
        name,
        { status, reason, message: truncate(message, messageLength), lastTransitionTime: since },
      ];
    },
  );
  return Object.fromEntries([...formerTargets, ...updated]);
}

export const refKey = ({ apiVersion, kind, namespace, name }: ObjectRef): string =>
  [apiVersion, kind, namespace, name].join('/');

/** The record to write before delivering, or undefined if the stored one covers it. */
export function inventoryBefore(
  wanted: Inventory,
  stored: Inventory = { objects: [], clusters: [] },
): Inventory | undefined {
  if (wanted.clusters.length === 0) return undefined;
  const known = new Set(stored.objects.map(refKey));
  const objects = [...stored.objects, ...wanted.objects.filter((ref) => !known.has(refKey(ref)))];
  const clusters = [...new Set([...stored.clusters, ...wanted.clusters])].sort();
  const hasGrown =
    objects.length > stored.objects.length || clusters.length > stored.clusters.length;
  return hasGrown ? { objects, clusters } : undefined;
}

/** Forgets clusters that are clean, and old objects once every cluster has pruned them. */
export function inventoryAfter(
  verdicts: Verdicts,
  stored: Inventory | undefined,
  wanted: () => ObjectRef[],
): Inventory | undefined {
  const clusters = stored?.clusters.filter((name) => !verdicts[name]?.isClean) ?? [];
  if (!stored || clusters.length === 0) return undefined;
  const allPruned = clusters.every((name) => verdicts[name]?.outcome === 'Delivered');
  return { objects: allPruned ? wanted() : stored.objects, clusters };
}
