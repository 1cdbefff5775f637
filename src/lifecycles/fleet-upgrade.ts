import { fleetUpgrades, type FleetUpgrade } from '../api/fleet-upgrade.ts';
import { digest } from '../digest.ts';
import type { Problem } from '../domain/failures.ts';
import { annotations, STATUS_COPY_FINALIZER } from '../domain/names.ts';
import { conditionsFor, reportIn } from '../domain/status.ts';
import { steeringIn } from '../domain/steering.ts';
import { listed } from '../domain/text.ts';
import { isOlder } from '../domain/versions.ts';
import { planStages, portionOf, type StagePlan } from '../domain/waves.ts';
import { candidatesOf, type Candidate, type ClusterStanding } from '../upgrades/candidates.ts';
import { timeZoneProblem } from '../upgrades/windows.ts';
import type { Lifecycle } from './lifecycle.ts';

type Status = NonNullable<FleetUpgrade['status']>;

export interface Campaigning {
  version: string;
  plan: StagePlan;
  standings: Record<string, ClusterStanding>;
  deadlineSeconds: number;
  /** Why no cluster is started. */
  problem?: Problem;
}

export type FleetUpgradeFacts =
  | (Campaigning & { ending?: undefined })
  | { version: string; ending: Pick<Status, 'phase' | 'stage' | 'cause'> };

export type FleetProgress = Pick<
  Status,
  'phase' | 'passed' | 'stage' | 'step' | 'soakingSince' | 'waitingFor' | 'cause' | 'clusters'
>;

export const attemptOf = ({ metadata: { annotations: given }, spec }: FleetUpgrade): string =>
  digest([spec, given?.[annotations.retry], given?.[annotations.skip]]);

/** A skip is for one version. */
export const skipsOf = ({ metadata, spec }: FleetUpgrade): string[] =>
  steeringIn(metadata).skips.flatMap((skip) =>
    skip.startsWith(`${spec.version}/`) ? [skip.slice(spec.version.length + 1)] : [],
  );

export const fleetUpgradeLifecycle: Lifecycle<FleetUpgrade, FleetUpgradeFacts, FleetProgress> = {
  kind: fleetUpgrades,
  finalizers: [STATUS_COPY_FINALIZER],
  keepsStatusFor: () => 'any spec',

  /** Or a stage whose clusters are still to come would count as passed. */
  async missingAfterRestore(upgrade, hub) {
    const { phase, clusters = [] } = upgrade.status ?? {};
    if (phase !== 'Progressing') return undefined;
    const present = new Set((await candidatesOf(upgrade, hub)).map(({ name }) => name));
    const missing = clusters.flatMap(({ names }) => names).filter((name) => !present.has(name));
    return missing.length > 0
      ? `the Cluster and the ProvisionedCluster of ${listed(missing)}`
      : undefined;
  },

  async gather(upgrade, hub) {
    const { spec, status = {} } = upgrade;
    const { phase, stage, cause } = status;
    if (phase !== 'Progressing' && status.attempt === attemptOf(upgrade)) {
      return { version: spec.version, ending: { phase, stage, cause } };
    }
    return campaignOf(upgrade, await candidatesOf(upgrade, hub));
  },

  toStatus(upgrade, report, now) {
    const { metadata, spec, status } = upgrade;
    const conditions = conditionsFor(report, status?.conditions, { ...metadata, now });
    return report.details
      ? {
          ...report.details,
          version: spec.version,
          attempt: attemptOf(upgrade),
          approvals: status?.approvals,
          conditions,
        }
      : {
          ...status,
          phase: status?.attempt === attemptOf(upgrade) ? status.phase : undefined,
          conditions,
        };
  },

  lastReport: (upgrade) => reportIn(upgrade.status?.conditions),
};

export function campaignOf(upgrade: FleetUpgrade, candidates: readonly Candidate[]): Campaigning {
  const { spec, status } = upgrade;
  const skipped = skipsOf(upgrade);
  return {
    version: spec.version,
    plan: {
      stages: planStages(spec.stages ?? [], candidates),
      approved: (status?.approvals ?? [])
        .filter(({ version }) => version === spec.version)
        .map(({ stage }) => stage),
      skipped,
      maxFailures: portionOf(spec.maxFailures, candidates.length),
    },
    standings: Object.fromEntries(candidates.map(({ name, standing }) => [name, standing])),
    deadlineSeconds: spec.progressDeadlineSeconds,
    problem:
      timeZoneProblem(spec) ??
      problemWith(
        spec.version,
        candidates.filter(({ name }) => !skipped.includes(name)),
      ),
  };
}

/** One cluster that could never get there stops them all, before the first has changed. */
function problemWith(version: string, candidates: readonly Candidate[]): Problem | undefined {
  const hopeless = candidates.filter(({ problem }) => problem);
  const [{ problem } = {}] = hopeless;
  if (problem) {
    return {
      ...problem,
      message: `For ${listed(hopeless.map(({ name }) => name))}: ${problem.message}`,
    };
  }
  if (
    candidates.length === 0 ||
    !candidates.every(({ cluster }) => isOlder(version, cluster.status?.version ?? version))
  ) {
    return undefined;
  }
  return {
    reason: 'Downgrade',
    message: `Every selected cluster is newer than ${version}, and none can be downgraded; correct spec.version`,
  };
}
