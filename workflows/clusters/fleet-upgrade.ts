import { condition, sleep } from '@temporalio/workflow';
import type { Report } from '../../src/api/status.ts';
import { ClusterStates } from '../../src/clusters/fleet-upgrades/cluster-states.ts';
import {
  fleetEndingReport,
  fleetFailureReport,
  fleetPositionReport,
  NO_CLUSTERS_REPORT,
  stagesPassedReport,
  type FleetScope,
} from '../../src/clusters/fleet-upgrades/reports.ts';
import type { FleetProgress } from '../../src/clusters/fleet-upgrades/status.ts';
import { formatList } from '../../src/common/text.ts';
import type { StagePosition } from '../../src/runtime/stages/waves.ts';
import type { Subject } from '../../temporal/contract.ts';
import {
  FINISHED,
  mustStartOver,
  runLifecycle,
  type Pass,
  type StartOver,
} from '../runtime/lifecycle.ts';
import { runStages, type StagedChange } from '../runtime/stages.ts';
import { localActivity } from './activities.ts';

type FleetPass = Pass<'FleetUpgrade'>;

/**
 * Sets the version of the selected clusters, stage by stage. Each ProvisionedCluster upgrades itself,
 * and finishes even if the FleetUpgrade is deleted.
 */
export const fleetUpgrade = (subject: Subject<'FleetUpgrade'>): Promise<void> =>
  runLifecycle(subject, { converge: upgradeFleet, finalize: () => Promise.resolve(FINISHED) });

async function upgradeFleet(pass: FleetPass): Promise<Report<FleetProgress> | StartOver> {
  const check = await localActivity('Check the selected clusters').checkFleet(pass.precondition);
  const upgrade = { name: pass.precondition.name, version: check.version };
  if (check.ending) return fleetEndingReport(upgrade, check.ending);
  const { fleet, recorded } = check;
  if (fleet.problem) return { state: 'Stalled', ...fleet.problem };
  if (Object.keys(fleet.states).length === 0) return NO_CLUSTERS_REPORT;

  // A change in any cluster changes the inputs and ends the pass, so these states hold for all of it.
  const states = new ClusterStates(fleet, recorded.clusters ?? [], Date.now());
  const resumePoint = {
    passed: recorded.passed ?? [],
    stage: recorded.stage,
    soakingSince: recorded.soakingSince ? Date.parse(recorded.soakingSince) : undefined,
  };
  const scope = { ...upgrade, states };
  const result = await runStages(fleet.plan, resumePoint, stagedUpgrade(pass, scope));
  if (mustStartOver(result)) return result;
  const { passed, failure } = result;
  return failure
    ? fleetFailureReport({ ...scope, now: Date.now() }, passed, failure)
    : stagesPassedReport({ ...scope, now: Date.now() }, passed);
}

function stagedUpgrade(pass: FleetPass, scope: Omit<FleetScope, 'now'>): StagedChange {
  async function wait(position: StagePosition, windowOpensAt?: number): Promise<void> {
    const now = Date.now();
    await pass.report(fleetPositionReport({ ...scope, now }, position, windowOpensAt));
    const deadline = scope.states.nextDeadline(now);
    await waitUntil(Math.min(deadline, windowOpensAt ?? Infinity, position.soakEndsAt ?? Infinity));
  }

  return {
    progressOf: (name) => scope.states.progressOf(name, Date.now()),
    wait,
    async update(position) {
      const names = position.waitingFor ?? [];
      const { windowOpensAt } = await localActivity(
        `Start the upgrade of ${formatList(names)}`,
      ).startUpgrades(pass.precondition, names);
      // If the clusters were started, the inputs have changed and a new pass ends this wait.
      await wait(position, windowOpensAt);
    },
    get checkedAt() {
      return Date.now();
    },
  };
}

/** If `time` is Infinity, only the cancellation of the pass ends the wait. */
async function waitUntil(time: number): Promise<void> {
  if (time === Infinity) return condition(() => false);
  await sleep(Math.max(time - Date.now(), 1), {
    summary: `Wait until ${new Date(time).toISOString()}`,
  });
}
