import type { Inventory, ObjectRef } from '../../api/delivery.ts';
import type { ClusterCondition } from '../../api/distribution.ts';
import type { ConditionStatus, Report, State } from '../../api/status.ts';
import { countOf, formatList, truncate } from '../../common/text.ts';
import type { Stage } from '../../runtime/stages/waves.ts';
import { deadlineOf } from '../rollouts/cluster-state.ts';
import type { ProgressUpdate } from '../rollouts/revisions.ts';
import {
  KEPT,
  NO_TARGETS,
  REMOVED,
  type SyncResult,
  type SyncResults,
} from '../sync/sync-result.ts';

export interface DeliveryDetails {
  results: SyncResults;
  /** Only with `spec.rollout`. */
  rollout?: ProgressUpdate & { stages: Stage[] };
}

const CONDITION_STATUS: Record<SyncResult['outcome'], ConditionStatus> = {
  Delivered: 'True',
  Removed: 'True',
  Unhealthy: 'False',
  Drifted: 'False',
  Queued: 'False',
  Retrying: 'False',
  Refused: 'False',
  Waiting: 'False',
  Skipped: 'False',
  Offline: 'Unknown',
  Stranded: 'Unknown',
};

/** The first of these outcomes that any cluster has decides the state of the whole. */
const TROUBLES: [SyncResult['outcome'], State][] = [
  ['Retrying', 'Progressing'],
  ['Refused', 'Stalled'],
  ['Unhealthy', 'NotReady'],
  ['Drifted', 'NotReady'],
  ['Offline', 'NotReady'],
  ['Waiting', 'NotReady'],
];

const FORMER_TARGETS_SHOWN = 20;
/** All messages together, so that a large fleet's status stays storable. */
const MESSAGE_BUDGET = 100_000;
/** All conditions together, beside the record of a rollout. */
const STAGED_CONDITIONS_BYTES = 130_000;
/** For this long, a workload that is coming up counts as in progress. */
const COMING_UP_SECONDS = 600;

export const isApplied = (result: SyncResult | undefined): boolean =>
  result?.outcome === 'Delivered' || result?.outcome === 'Unhealthy';

export const clustersWith = (
  results: SyncResults,
  ...outcomes: SyncResult['outcome'][]
): string[] =>
  Object.entries(results).flatMap(([name, { outcome }]) =>
    outcomes.includes(outcome) ? [name] : [],
  );

export function summarizeDelivery(
  results: SyncResults,
  namespace = '',
  now = 0,
): Report<DeliveryDetails> {
  const delivered = clustersWith(results, 'Delivered', 'Unhealthy', 'Drifted').length;
  const targets =
    delivered + clustersWith(results, 'Retrying', 'Refused', 'Offline', 'Waiting').length;
  const say = (state: State, reason: string, message: string): Report<DeliveryDetails> => ({
    state,
    reason,
    message,
    details: { results },
  });

  for (const [outcome, state] of TROUBLES) {
    const names = clustersWith(results, outcome);
    const first = results[names[0] ?? ''];
    if (!first) continue;
    const report = say(
      state,
      first.reason,
      `Delivered to ${delivered} of ${countOf(targets, 'cluster')}. ${formatList(names)}: ${first.message}`,
    );
    const comingUp = outcome === 'Unhealthy' ? comingUpUntil(results) : 0;
    return comingUp > now ? { ...report, state: 'Progressing', reviewAt: comingUp } : report;
  }
  const aside = (label: string, names: string[]): string =>
    names.length > 0 ? `; ${label} ${formatList(names)}` : '';
  const stranded = (reason: string): string[] =>
    clustersWith(results, 'Stranded').filter((name) => results[name]?.reason === reason);
  const [abandoned, closed] = [stranded(NO_TARGETS), stranded('ClusterNotOpen')];
  const [firstAbandoned = ''] = abandoned;
  if (results[firstAbandoned]) {
    return say(
      'Stalled',
      NO_TARGETS,
      `${formatList(abandoned)}: ${results[firstAbandoned].message}`,
    );
  }
  const asides =
    aside('Secrets withheld from', clustersWith(results, 'Skipped')) +
    aside(`closed to namespace ${namespace}, with the copies left running:`, closed) +
    aside(
      'still to be removed from',
      clustersWith(results, 'Stranded').filter((name) => !closed.includes(name)),
    );
  if (delivered > 0) {
    const isHealthy = Object.values(results).some(({ copy }) => copy?.health === 'Healthy');
    return say(
      'Ready',
      'Delivered',
      `${isHealthy ? 'Healthy on' : 'Delivered to'} ${countOf(delivered, 'cluster')}${asides}`,
    );
  }
  return say(
    'NotReady',
    NO_TARGETS,
    `No cluster is a target: spec.targets selects none, or no approved Cluster has ${namespace} in its spec.allowedNamespaces${asides}`,
  );
}

const comingUpUntil = (results: SyncResults): number =>
  Math.max(
    ...Object.values(results).map(
      (result) =>
        (result.copy?.health === 'Progressing' && deadlineOf(result, COMING_UP_SECONDS)) || 0,
    ),
  );

/** True only for the revision of the spec. In a large fleet, clusters that are fine are left out first. */
export function stagedConditions(
  results: SyncResults,
  revision: number,
  previous: Record<string, ClusterCondition> | undefined,
  now: string,
): Record<string, ClusterCondition> {
  const told = Object.entries(results).map(([name, result]): [string, SyncResult] =>
    result.outcome === 'Delivered' && result.copy?.revision !== revision
      ? [
          name,
          {
            outcome: 'Queued',
            reason: 'EarlierRevision',
            message: `Has revision ${result.copy?.revision}`,
          },
        ]
      : [name, result],
  );
  const isFine = ([, { reason, status }]: [string, ClusterCondition]): number =>
    Number(status === 'True' || reason === 'EarlierRevision');
  let bytes = 0;
  return Object.fromEntries(
    Object.entries(clusterConditions(Object.fromEntries(told), previous, now))
      .sort((a, b) => isFine(a) - isFine(b))
      .filter((entry) => (bytes += JSON.stringify(entry).length) <= STAGED_CONDITIONS_BYTES),
  );
}

export function clusterConditions(
  results: SyncResults,
  previous: Record<string, ClusterCondition> = {},
  now: string,
): Record<string, ClusterCondition> {
  const current = Object.entries(results);
  const messageLength = Math.min(1000, Math.floor(MESSAGE_BUDGET / current.length));
  const formerTargets = Object.entries(previous)
    .filter(
      ([name, { reason }]) =>
        !Object.hasOwn(results, name) && (reason === REMOVED.reason || reason === KEPT),
    )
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
  const objects = [
    ...new Map([...stored.objects, ...wanted.objects].map((ref) => [refKey(ref), ref])).values(),
  ];
  const clusters = [...new Set([...stored.clusters, ...wanted.clusters])].sort();
  const hasGrown =
    objects.length > stored.objects.length || clusters.length > stored.clusters.length;
  return hasGrown ? { objects, clusters } : undefined;
}

/** Forgets clusters that are clean, and old objects once every cluster has pruned them. `wanted` gives the objects that these clusters are all to hold, if they are the same. */
export function inventoryAfter(
  results: SyncResults,
  stored: Inventory | undefined,
  wanted: (clusters: string[]) => ObjectRef[] | undefined,
): Inventory | undefined {
  const clusters = stored?.clusters.filter((name) => !results[name]?.isClean) ?? [];
  if (!stored || clusters.length === 0) return undefined;
  const allPruned = clusters.every((name) => isApplied(results[name]));
  return { objects: (allPruned && wanted(clusters)) || stored.objects, clusters };
}
