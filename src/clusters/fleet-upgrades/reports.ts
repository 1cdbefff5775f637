// What a FleetUpgrade reports while it runs and when it ends.
import { timestamp, type Report } from '../../api/status.ts';
import { countOf, formatList } from '../../common/text.ts';
import type { StagePosition } from '../../runtime/stages/waves.ts';
import type { ClusterStates } from './cluster-states.ts';
import type { FleetEnding, FleetProgress } from './status.ts';

const MAX_WAITING_FOR = 100;

/** The FleetUpgrade that a report is about, at the time `now`. */
export interface FleetScope {
  name: string;
  version: string;
  states: ClusterStates;
  now: number;
}

export const NO_CLUSTERS_REPORT: Report = {
  state: 'NotReady',
  reason: 'NoClusters',
  message: 'spec.clusters selects no cluster that Slipway built; correct the selector',
};

const commandFor = (verb: string, name: string): string => `"slipway ${verb} fleetupgrade/${name}"`;

/** `windowOpensAt` is given if the clusters in `position.waitingFor` wait for a maintenance window. */
export function fleetPositionReport(
  scope: FleetScope,
  position: StagePosition,
  windowOpensAt?: number,
): Report<FleetProgress> {
  const { passed, stage, step, waitingFor, soakingSince } = position;
  const { reason, text } = describeWait(scope, position, windowOpensAt);
  return {
    state: 'Progressing',
    reason,
    message: `Stage ${stage}: ${text}`,
    details: {
      phase: 'Progressing',
      passed: [...passed],
      stage,
      step,
      waitingFor: waitingFor?.slice(0, MAX_WAITING_FOR),
      // Rounded up to the second, so that a soak that is resumed is never too short.
      soakingSince: soakingSince ? timestamp(new Date(soakingSince + 999)) : undefined,
      clusters: scope.states.toGroups(scope.now),
    },
  };
}

function describeWait(
  { name, states }: FleetScope,
  { step, waitingFor = [], soakEndsAt, isBlocked }: StagePosition,
  windowOpensAt: number | undefined,
): { reason: string; text: string } {
  if (windowOpensAt) {
    return {
      reason: 'AwaitingWindow',
      text: `${formatList(waitingFor)} will begin when the next window opens, at ${new Date(windowOpensAt).toISOString()}`,
    };
  }
  if (step === 'AwaitingApproval') {
    return { reason: step, text: `waiting for an approver to run ${commandFor('approve', name)}` };
  }
  if (soakEndsAt !== undefined) {
    return { reason: 'Soaking', text: `soaking until ${new Date(soakEndsAt).toISOString()}` };
  }
  if (isBlocked) {
    return {
      reason: 'Blocked',
      text: `no cluster is available (${states.describe(waitingFor)}). Wait until one is, or run ${commandFor('upgrade skip', name)} to go on without them`,
    };
  }
  return { reason: 'Upgrading', text: `waiting for ${states.describe(waitingFor)}` };
}

/** The report once too many clusters have failed. */
export function fleetFailureReport(
  scope: FleetScope,
  passed: string[],
  { stage, clusters: failed }: { stage: string; clusters: string[] },
): Report<FleetProgress> {
  const { states, now } = scope;
  const ending: FleetEnding = { phase: 'Failed', stage, cause: states.describe(failed) };
  const waitingFor = failed.slice(0, MAX_WAITING_FOR);
  return {
    ...fleetEndingReport(scope, ending),
    details: { ...ending, passed, waitingFor, clusters: states.toGroups(now) },
  };
}

/** The report once every stage has been passed. The upgrade is not complete while a cluster is Unavailable. */
export function stagesPassedReport(scope: FleetScope, passed: string[]): Report<FleetProgress> {
  const { states, now } = scope;
  const clusters = states.toGroups(now);
  const unavailable = states.namesIn('Unavailable', now);
  if (unavailable.length > 0) {
    const waitingFor = unavailable.slice(0, MAX_WAITING_FOR);
    return {
      state: 'NotReady',
      reason: 'Incomplete',
      message: `Every available cluster is done. The upgrade goes on when these are available: ${states.describe(unavailable)}`,
      details: { phase: 'Progressing', passed, waitingFor, clusters },
    };
  }
  const ending: FleetEnding = { phase: 'Complete', cause: describeExceptions(scope) };
  return { ...fleetEndingReport(scope, ending), details: { ...ending, passed, clusters } };
}

function describeExceptions({ states, now }: FleetScope): string | undefined {
  const failed = states.namesIn('Failed', now);
  const skipped = states.namesIn('Skipped', now);
  const exceptions = [];
  if (failed.length > 0) {
    exceptions.push(`${countOf(failed.length, 'failed cluster')} (${formatList(failed)})`);
  }
  if (skipped.length > 0) {
    exceptions.push(`${countOf(skipped.length, 'skipped cluster')} (${formatList(skipped)})`);
  }
  return exceptions.length > 0 ? `except for ${exceptions.join(' and ')}` : undefined;
}

export function fleetEndingReport(
  { name, version }: Pick<FleetScope, 'name' | 'version'>,
  { phase, stage, cause }: FleetEnding,
): Report {
  if (phase === 'Failed') {
    return {
      state: 'Stalled',
      reason: 'UpgradeFailed',
      message: `The upgrade has stopped in stage ${stage} (${cause}). Correct the cause and run ${commandFor('retry', name)}, or run ${commandFor('upgrade skip', name)} to go on without the failed clusters`,
    };
  }
  return {
    state: 'Ready',
    reason: 'Upgraded',
    message: `Every stage is on ${version}${cause ? `, ${cause}` : ''}`,
  };
}
