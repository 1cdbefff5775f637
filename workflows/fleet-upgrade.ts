import { condition, sleep } from '@temporalio/workflow';
import {
  FleetStandings,
  sayFleetEnding,
  sayFleetPosition,
  sayLeftOut,
} from '../src/domain/fleet-upgrade.ts';
import { timestamp, type Report } from '../src/domain/status.ts';
import { listed } from '../src/domain/text.ts';
import type { Position } from '../src/domain/waves.ts';
import type { FleetProgress } from '../src/lifecycles/fleet-upgrade.ts';
import type { Subject } from '../temporal/contract.ts';
import { startOver } from './failures.ts';
import { FINISHED, runLifecycle, type Pass } from './lifecycle.ts';
import { passStages, type Campaign } from './stages.ts';
import { quickly } from './steps.ts';

type FleetPass = Pass<'FleetUpgrade'>;

const MOST_NAMED = 100;

/** Sets the version of one cluster after another. Each upgrade is its own cluster's work, and ends even if this is deleted. */
export const fleetUpgrade = (subject: Subject<'FleetUpgrade'>): Promise<void> =>
  runLifecycle(subject, { converge: upgrade, finalize: () => Promise.resolve(FINISHED) });

async function upgrade(pass: FleetPass): Promise<Report<FleetProgress>> {
  const { ticket, facts } = pass;
  if (facts.ending) return sayFleetEnding(ticket.name, facts.version, facts.ending);
  if (facts.problem) return { state: 'Stalled', ...facts.problem };
  if (Object.keys(facts.standings).length === 0) {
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
  } = await quickly('See how far it has come').fleetProgressOf(ticket);
  const standings = new FleetStandings(facts, clusters, Date.now());
  const from = {
    passed: earlier,
    stage,
    soakingSince: soakingSince ? Date.parse(soakingSince) : undefined,
  };
  const { passed, failure } = await passStages(facts.plan, from, campaignOf(pass, standings));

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
    ...sayFleetEnding(ticket.name, facts.version, ending),
    details: { ...details, ...ending },
  };
}

/** Any change in a cluster changes the facts and so ends the pass, which makes `standings` good for all of it. */
function campaignOf(pass: FleetPass, standings: FleetStandings): Campaign {
  async function wait(position: Position, opensAt?: number): Promise<void> {
    const { passed, stage, step, waitingFor, soakingSince, soakEndsAt = Infinity } = position;
    const now = Date.now();
    await pass.report({
      ...sayFleetPosition(pass.ticket.name, position, standings, opensAt),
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
    standingOf: (name) => standings.standingOf(name, Date.now()),
    wait,
    async update(position) {
      const { waitingFor = [] } = position;
      const opensAt = await quickly(`Begin the upgrade of ${listed(waitingFor)}`).startUpgrades(
        pass.ticket,
        waitingFor,
      );
      if (!opensAt) throw startOver();
      await wait(position, opensAt);
    },
    get knownAt() {
      return Date.now();
    },
  };
}
