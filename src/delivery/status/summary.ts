// Turns the results of all clusters into one report.
import type { Report, State } from '../../api/status.ts';
import { countOf, formatList } from '../../common/text.ts';
import type { Stage } from '../../runtime/stages/waves.ts';
import { nextLookAt } from '../rollouts/next-look.ts';
import type { ProgressUpdate } from '../rollouts/revisions.ts';
import { endOfStartup } from '../sync/copies.ts';
import {
  AWAITING_APPROVAL,
  awaitsApproval,
  clustersWith,
  dependencyWaitIn,
  describeKeptForDependents,
  firstResultOf,
  NO_TARGETS,
  NOT_OPEN,
  type SyncOutcome,
  type SyncResults,
} from '../sync/sync-result.ts';

/** What a report adds to the status, besides its state and message. */
export interface DeliveryDetails {
  results: SyncResults;
  /** Only with `spec.rollout`. */
  rollout?: ProgressUpdate & { stages: Stage[] };
}

/** The first of these outcomes that any cluster has decides the state of the whole. */
const FAILURE_STATES: [SyncOutcome, State][] = [
  ['Retrying', 'Progressing'],
  ['Refused', 'Stalled'],
];

/** These come after a wait for an approver, because the content that waits may be the cure. */
const UNREADY_STATES: [SyncOutcome, State][] = [
  ['Unhealthy', 'NotReady'],
  ['Drifted', 'NotReady'],
  ['Offline', 'NotReady'],
  ['Waiting', 'NotReady'],
];

export function summarizeDelivery(
  results: SyncResults,
  namespace: string,
  now: number,
): Report<DeliveryDetails> {
  const report =
    problemReport(results, now, FAILURE_STATES) ??
    approvalReport(results) ??
    dependencyReport(results, now) ??
    problemReport(results, now, UNREADY_STATES) ??
    emptyTargetsReport(results) ??
    settledReport(results, namespace);
  return { ...report, details: { results } };
}

const deliveredCount = (results: SyncResults): number =>
  clustersWith(results, 'Delivered', 'Unhealthy', 'Drifted').length;

function problemReport(
  results: SyncResults,
  now: number,
  states: [SyncOutcome, State][],
): Report | undefined {
  const delivered = deliveredCount(results);
  const undelivered = clustersWith(results, 'Retrying', 'Refused', 'Offline', 'Waiting').length;
  for (const [outcome, state] of states) {
    const names = clustersWith(results, outcome);
    const first = firstResultOf(results, names);
    if (!first) continue;
    const report = {
      state,
      reason: first.reason,
      message: `Delivered to ${delivered} of ${countOf(delivered + undelivered, 'cluster')}. ${formatList(names)}: ${first.message}`,
    };
    const startupEndsAt = outcome === 'Unhealthy' ? endOfLastStartup(results) : 0;
    if (startupEndsAt <= now) return report;
    // Why a pod does not start may show only after its workload has stopped changing.
    const wakeAt = Math.min(startupEndsAt, ...names.map((name) => nextLookAt(results[name], now)));
    return { ...report, state: 'Progressing', wakeAt };
  }
  return undefined;
}

function approvalReport(results: SyncResults): Report | undefined {
  const names = Object.keys(results).filter((name) => awaitsApproval(results[name]));
  if (names.length === 0) return undefined;
  return {
    state: 'Progressing',
    reason: AWAITING_APPROVAL.reason,
    message: `Waiting for an approver, because ${formatList(names)} ${names.length > 1 ? 'are' : 'is'} protected; see "slipway approvals"`,
  };
}

function dependencyReport(results: SyncResults, now: number): Report | undefined {
  const names = Object.keys(results).filter((name) => dependencyWaitIn(results[name]));
  const wait = dependencyWaitIn(firstResultOf(results, names));
  if (!wait) return undefined;
  return {
    state: 'Progressing',
    reason: wait.reason,
    message: `${formatList(names)}: ${wait.message}`,
    // The workloads that are starting on other clusters still need their next look.
    wakeAt: problemReport(results, now, UNREADY_STATES)?.wakeAt,
  };
}

const endOfLastStartup = (results: SyncResults): number =>
  Math.max(0, ...Object.values(results).map(({ copy }) => endOfStartup(copy)));

const strandedBy = (results: SyncResults, reason: string): string[] =>
  clustersWith(results, 'Stranded').filter((name) => results[name]?.reason === reason);

/** For a spec that selects no cluster while some still hold copies. */
function emptyTargetsReport(results: SyncResults): Report | undefined {
  const names = strandedBy(results, NO_TARGETS);
  const first = firstResultOf(results, names);
  if (!first) return undefined;
  return {
    state: 'Stalled',
    reason: NO_TARGETS,
    message: `${formatList(names)}: ${first.message}`,
  };
}

function settledReport(results: SyncResults, namespace: string): Report {
  const closed = strandedBy(results, NOT_OPEN);
  const toClean = clustersWith(results, 'Stranded').filter((name) => !closed.includes(name));
  const kept = describeKeptForDependents(results);
  const notes =
    noteOn('Secrets withheld from', clustersWith(results, 'Skipped')) +
    noteOn(`closed to namespace ${namespace}, with the copies left running:`, closed) +
    noteOn('still to be removed from', toClean) +
    (kept ? `. ${kept}` : '');
  const delivered = deliveredCount(results);
  if (delivered === 0) {
    return {
      state: 'NotReady',
      reason: NO_TARGETS,
      message: `No cluster is a target: spec.targets selects none, or no approved Cluster has ${namespace} in its spec.allowedNamespaces${notes}`,
    };
  }
  const isHealthKnown = Object.values(results).some(({ copy }) => copy?.health === 'Healthy');
  return {
    state: 'Ready',
    reason: 'Delivered',
    message: `${isHealthKnown ? 'Healthy on' : 'Delivered to'} ${countOf(delivered, 'cluster')}${notes}`,
  };
}

const noteOn = (label: string, clusters: string[]): string =>
  clusters.length > 0 ? `; ${label} ${formatList(clusters)}` : '';
