import { fleetUpgrades, type FleetUpgrade } from '../../api/fleet-upgrade.ts';
import { annotations, STATUS_COPY_FINALIZER } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import type { Problem } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import { isOlder } from '../../common/versions.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import { controlsOf } from '../../runtime/stages/controls.ts';
import { planStages, portionOf, type StagePlan } from '../../runtime/stages/waves.ts';
import type { Platforms } from '../blueprint/platform.ts';
import { candidatesOf, type Candidate, type ClusterStanding } from './candidates.ts';
import { timeZoneProblem } from './windows.ts';

type Status = NonNullable<FleetUpgrade['status']>;

export interface Campaigning {
  version: string;
  plan: StagePlan;
  standings: Record<string, ClusterStanding>;
  deadlineSeconds: number;
  /** Why no cluster is started. */
  problem?: Problem;
}

export type FleetUpgradeInputs =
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
  controlsOf(metadata).skips.flatMap((skip) =>
    skip.startsWith(`${spec.version}/`) ? [skip.slice(spec.version.length + 1)] : [],
  );

export const createFleetUpgradeLifecycle = (
  platforms: Platforms,
): Lifecycle<FleetUpgrade, FleetUpgradeInputs, FleetProgress> => ({
  kind: fleetUpgrades,
  finalizers: [STATUS_COPY_FINALIZER],
  keepsStatusFor: () => 'any spec',

  /** Or a stage whose clusters are still to come would count as passed. */
  async missingAfterRestore(upgrade, hub) {
    const { phase, clusters = [] } = upgrade.status ?? {};
    if (phase !== 'Progressing') return undefined;
    const present = new Set((await candidatesOf(upgrade, hub, platforms)).map(({ name }) => name));
    const missing = clusters.flatMap(({ names }) => names).filter((name) => !present.has(name));
    return missing.length > 0
      ? `the Cluster and the ProvisionedCluster of ${formatList(missing)}`
      : undefined;
  },

  async readInputs(upgrade, hub) {
    const { spec, status = {} } = upgrade;
    const { phase, stage, cause } = status;
    if (phase !== 'Progressing' && status.attempt === attemptOf(upgrade)) {
      return { version: spec.version, ending: { phase, stage, cause } };
    }
    return campaignOf(upgrade, await candidatesOf(upgrade, hub, platforms));
  },

  toStatus(upgrade, report) {
    const { spec, status } = upgrade;
    return report.details
      ? {
          ...report.details,
          version: spec.version,
          attempt: attemptOf(upgrade),
          approvals: status?.approvals,
        }
      : {
          ...status,
          phase: status?.attempt === attemptOf(upgrade) ? status.phase : undefined,
        };
  },
});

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
      message: `For ${formatList(hopeless.map(({ name }) => name))}: ${problem.message}`,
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
