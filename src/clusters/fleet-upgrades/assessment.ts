// Decides what state each selected cluster is in, and plans the stages. Whatever is read here must be
// covered by inputs.ts, or a change to it will not wake the workflow.
import type { ClusterGroup, FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { catchProblem, type Problem } from '../../common/failures.ts';
import { formatList, truncate } from '../../common/text.ts';
import { isOlder } from '../../common/versions.ts';
import { isApprovedAndOnline } from '../../members/cluster/member.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { controlsOf } from '../../runtime/stages/controls.ts';
import { planStages, portionOf, type StagePlan } from '../../runtime/stages/waves.ts';
import { pathTo } from '../blueprint/blueprint.ts';
import { isRestored } from '../provisioned/state.ts';
import { approvedStagesOf, skipsOf, stagesInForceOf } from './controls.ts';
import type { SelectedCluster } from './selection.ts';
import { upgradeMarkOn } from './upgrade-mark.ts';
import { timeZoneProblem } from './windows.ts';

const MAX_CLUSTER_MESSAGE_LENGTH = 400;

/** A cluster's state in a FleetUpgrade, before skips and deadlines are applied. */
export type UpgradeState = Pick<ClusterGroup, 'state' | 'message'>;

export interface AssessedCluster extends SelectedCluster, UpgradeState {
  /** The versions that the cluster would take in turn. */
  path: string[];
  /** Why the cluster's upgrade cannot start. */
  problem?: Problem;
}

export interface FleetPlan {
  plan: StagePlan;
  /** By the name of the Cluster. */
  states: Record<string, UpgradeState>;
  progressDeadlineSeconds: number;
  /** Why no cluster is started. */
  problem?: Problem;
}

export function assessCluster(upgrade: FleetUpgrade, selected: SelectedCluster): AssessedCluster {
  const { state, message } = upgradeStateOf(upgrade, selected);
  return {
    ...selected,
    ...pathOf(selected, upgrade.spec.version),
    state,
    message: message && truncate(message, MAX_CLUSTER_MESSAGE_LENGTH),
  };
}

function pathOf(
  { cluster, blueprint }: SelectedCluster,
  target: string,
): Pick<AssessedCluster, 'path' | 'problem'> {
  if (!blueprint || !isOlder(cluster.spec.version, target)) return { path: [] };
  const findPath = (): string[] => pathTo(blueprint, target);
  const problem = catchProblem(findPath);
  return problem ? { path: [], problem } : { path: findPath() };
}

function upgradeStateOf(upgrade: FleetUpgrade, selected: SelectedCluster): UpgradeState {
  const { cluster, report, unhealthyApplications } = selected;
  // A restored cluster gets no retry, since that would accept whatever its backup does not know.
  if (isRestored(cluster)) {
    return {
      state: 'Queued',
      message: 'the cluster was restored, and is not yet known to match its backup',
    };
  }
  const target = upgrade.spec.version;
  const running = cluster.status?.version;
  const mark = upgradeMarkOn(cluster, upgrade);
  const runsTarget = running !== undefined && !isOlder(running, target);
  if (runsTarget && !mark) {
    return { state: 'Upgraded', message: `the cluster was on ${running} already` };
  }

  const wasStartedSinceRetry = mark && mark.retry === controlsOf(upgrade.metadata).retry;
  const whyUnavailable = describeUnavailability(selected);
  if (isOlder(cluster.spec.version, target)) {
    if (wasStartedSinceRetry) {
      return { state: 'Failed', message: `spec.version was set back to ${cluster.spec.version}` };
    }
    if (whyUnavailable) return { state: 'Unavailable', message: whyUnavailable };
    return { state: report.state === 'Progressing' || !running ? 'Queued' : 'Waiting' };
  }

  if (report.state === 'Progressing' && !isPaused(cluster)) return { state: 'Upgrading' };
  if (report.state === 'Stalled') {
    return wasStartedSinceRetry
      ? { state: 'Failed', message: report.message }
      : { state: 'Waiting' };
  }
  if (whyUnavailable) return { state: 'Unhealthy', message: whyUnavailable };
  const unhealthy = unhealthyApplications.filter((name) => !mark?.excused.includes(name));
  if (unhealthy.length > 0) {
    return { state: 'Unhealthy', message: `Application ${formatList(unhealthy)} is not healthy` };
  }
  return { state: runsTarget ? 'Upgraded' : 'Upgrading' };
}

function describeUnavailability({
  cluster,
  report,
  memberState,
}: SelectedCluster): string | undefined {
  if (isPaused(cluster)) return 'the cluster is paused';
  if (report.state === 'NotReady') return report.message;
  return isApprovedAndOnline(memberState) ? undefined : `the cluster is ${memberState}`;
}

export function planFleetUpgrade(
  upgrade: FleetUpgrade,
  clusters: readonly AssessedCluster[],
): FleetPlan {
  const { spec } = upgrade;
  const skipped = skipsOf(upgrade);
  const included = clusters.filter(({ name }) => !skipped.includes(name));
  return {
    plan: {
      stages: planStages(stagesInForceOf(upgrade), clusters),
      approved: approvedStagesOf(upgrade),
      skipped,
      maxFailures: portionOf(spec.maxFailures, clusters.length),
    },
    states: Object.fromEntries(
      clusters.map(({ name, state, message }) => [name, { state, message }]),
    ),
    progressDeadlineSeconds: spec.progressDeadlineSeconds,
    problem:
      timeZoneProblem(spec) ?? pathProblem(included) ?? downgradeProblem(spec.version, included),
  };
}

/** One cluster that cannot reach the version stops all of them, before the first has changed. */
function pathProblem(clusters: readonly AssessedCluster[]): Problem | undefined {
  const refused = clusters.filter(({ problem }) => problem);
  const problem = refused[0]?.problem;
  if (!problem) return undefined;
  const names = formatList(refused.map(({ name }) => name));
  return { reason: problem.reason, message: `For ${names}: ${problem.message}` };
}

function downgradeProblem(
  target: string,
  clusters: readonly AssessedCluster[],
): Problem | undefined {
  const isNewer = ({ cluster: { status } }: AssessedCluster): boolean =>
    status?.version !== undefined && isOlder(target, status.version);
  if (clusters.length === 0 || !clusters.every(isNewer)) return undefined;
  return {
    reason: 'Downgrade',
    message: `Every selected cluster is newer than ${target}, and none can be downgraded; correct spec.version`,
  };
}
