import { condition, sleep } from '@temporalio/workflow';
import { timestamp, type Report } from '../../src/api/status.ts';
import type { FleetProgress } from '../../src/clusters/fleet-upgrades/lifecycle.ts';
import {
  FleetStandings,
  sayFleetEnding,
  sayFleetPosition,
  sayLeftOut,
} from '../../src/clusters/fleet-upgrades/messages.ts';
import { formatList } from '../../src/common/text.ts';
import type { StagePosition } from '../../src/runtime/stages/waves.ts';
import type { Subject } from '../../temporal/contract.ts';
import { startOver } from '../runtime/failures.ts';
import { FINISHED, runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { runStages, type StagedChange } from '../runtime/stages.ts';
import { localActivity } from './activities.ts';

type FleetPass = Pass<'FleetUpgrade'>;

const MOST_NAMED = 100;

/** Sets the version of one cluster after another. Each upgrade is its own cluster's work, and ends even if this is deleted. */
export const fleetUpgrade = (subject: Subject<'FleetUpgrade'>): Promise<void> =>
  runLifecycle(subject, { converge: upgrade, finalize: () => Promise.resolve(FINISHED) });

async function upgrade(pass: FleetPass): Promise<Report<FleetProgress>> {
  const { precondition, inputs } = pass;
  if (inputs.ending) return sayFleetEnding(precondition.name, inputs.version, inputs.ending);
  if (inputs.problem) return { state: 'Stalled', ...inputs.problem };
  if (Object.keys(inputs.standings).length === 0) {
    return {
      state: 'NotReady',
      reason: 'NoClusters',
      message: 'It selects no cluster that Slipway built; check spec.clusters',
    };
  }

  const {
    passed: earlier = [],
    stage,
    soakingSince,
    clusters = [],
  } = await localActivity('See how far it has come').fleetProgressOf(precondition);
  const standings = new FleetStandings(inputs, clusters, Date.now());
  const from = {
    passed: earlier,
    stage,
    soakingSince: soakingSince ? Date.parse(soakingSince) : undefined,
  };
  const { passed, failure } = await runStages(inputs.plan, from, campaignOf(pass, standings));

  const now = Date.now();
  const details = { passed, clusters: standings.groups(now) };
  const missed = standings.allThatAre('Unavailable', now);
  if (!failure && missed.length > 0) {
    const message = `The others are done, and it goes on with ${standings.describe(missed)}`;
    return {
      state: 'NotReady',
      reason: 'Incomplete',
      message,
      details: { ...details, phase: 'Progressing', waitingFor: missed.slice(0, MOST_NAMED) },
    };
  }
  const ending: FleetProgress = failure
    ? {
        phase: 'Failed',
        stage: failure.stage,
        waitingFor: failure.clusters.slice(0, MOST_NAMED),
        cause: standings.describe(failure.clusters),
      }
    : {
        phase: 'Complete',
        cause: sayLeftOut(
          standings.allThatAre('Failed', now),
          standings.allThatAre('Skipped', now),
        ),
      };
  return {
    ...sayFleetEnding(precondition.name, inputs.version, ending),
    details: { ...details, ...ending },
  };
}

/** Any change in a cluster changes the inputs and so ends the pass, which makes `standings` good for all of it. */
function campaignOf(pass: FleetPass, standings: FleetStandings): StagedChange {
  async function wait(position: StagePosition, opensAt?: number): Promise<void> {
    const { passed, stage, step, waitingFor, soakingSince, soakEndsAt = Infinity } = position;
    const now = Date.now();
    await pass.report({
      ...sayFleetPosition(pass.precondition.name, position, standings, opensAt),
      details: {
        phase: 'Progressing',
        passed: [...passed],
        stage,
        step,
        waitingFor: waitingFor?.slice(0, MOST_NAMED),
        // Rounded up, so that a soak that is resumed is never short.
        soakingSince: soakingSince ? timestamp(new Date(soakingSince + 999)) : undefined,
        clusters: standings.groups(now),
      },
    });
    const until = Math.min(opensAt ?? Infinity, soakEndsAt, standings.nextDeadline(now));
    if (until === Infinity) await condition(() => false);
    else {
      await sleep(Math.max(until - Date.now(), 1), {
        summary: `Wait until ${new Date(until).toISOString()}`,
      });
    }
  }

  return {
    progressOf: (name) => standings.standingOf(name, Date.now()),
    wait,
    async update(position) {
      const { waitingFor = [] } = position;
      const opensAt = await localActivity(
        `Begin the upgrade of ${formatList(waitingFor)}`,
      ).startUpgrades(pass.precondition, waitingFor);
      if (!opensAt) throw startOver();
      await wait(position, opensAt);
    },
    get checkedAt() {
      return Date.now();
    },
  };
}
