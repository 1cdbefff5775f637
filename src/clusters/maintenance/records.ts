// How a move, and what was seen before it, go into a ProvisionedCluster's status.
import type { Machine, ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { timestamp } from '../../api/status.ts';
import { countOf, formatList } from '../../common/text.ts';
import { isOlder, newestOf, oldestOf } from '../../common/versions.ts';
import { ordinalOf, withFound } from './machines.ts';
import {
  inService,
  isInService,
  versionsOf,
  type Action,
  type Blocker,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { hasReached, isDueForRenewal, isOutdated, type Goal } from './planner.ts';
import { assignVacantZones, layoutOf, zonesOf } from './zones.ts';

type Status = NonNullable<ProvisionedCluster['status']>;

const ROLES = ['master', 'worker'] as const;

/** What the workflow is to do next. It names machines that are recorded as meant for that. */
export type NextStep =
  | { do: 'add' | 'remove'; machines: string[]; reason: string; message: string }
  | {
      do: 'nothing';
      hold?: Blocker;
      /** Whether the spec still asks for something that the machines are not. */
      hasChanges: boolean;
      /** Whether the hold keeps the goal from being reached. */
      isBlocked: boolean;
    };

export const hasChanges = (survey: ObservedState, version: string): boolean =>
  versionsOf(survey.machines).some((each) => isOlder(version, each)) ||
  ROLES.some((role) => !hasReached(survey, { role, version }));

const toRecord = ({
  symptom: _trouble,
  isGone: _isGone,
  isObsolete: _isObsolete,
  isMarkedForRemoval: _isMarked,
  ...machine
}: ObservedMachine): Machine => machine;

/** The part of the status that follows from a survey, once `move` is written into it. */
export function statusAfter(
  { spec, status = {} }: ProvisionedCluster,
  survey: ObservedState,
  move: Action | undefined,
  shapes: Record<Machine['role'], string>,
): Status & { machines: Machine[] } {
  const { machines, now } = survey;
  const firstFree = (role: Machine['role']): number =>
    Math.max(
      status.nextOrdinals?.[role] ?? 0,
      ...machines.filter((each) => each.role === role).map((each) => ordinalOf(each) + 1),
    );
  const nextOrdinals = { master: firstFree('master'), worker: firstFree('worker') };
  const orders =
    move?.do === 'create' ? move.orders : (move?.do === 'retire' && move.replacements) || [];
  const planned = orders.map(({ role, version, zone }): Machine => ({
    name: `${spec.clusterName}-${role}-${nextOrdinals[role]++}`,
    role,
    phase: 'Planned',
    version,
    shape: shapes[role],
    zone,
  }));
  const moved = (machine: ObservedMachine): Partial<Machine> => {
    if (move?.do === 'spare' && move.machines.includes(machine)) {
      return { phase: 'Joined', since: undefined };
    }
    if (move?.do !== 'retire' || !move.machines.includes(machine) || machine.phase === 'Removing') {
      return {};
    }
    return isInService(machine)
      ? { phase: 'Draining', since: timestamp(new Date(now)) }
      : { phase: 'Failed' };
  };
  const isSettled = !move || move.do === 'hold' ? !hasChanges(survey, spec.version) : false;
  const zonesFor = (role: Machine['role']): string[] =>
    isSettled ? zonesOf(inService(machines, role)) : layoutOf(survey, role);
  const zones = { master: zonesFor('master'), worker: zonesFor('worker') };
  const known = machines.map((machine) => ({ ...toRecord(machine), ...moved(machine) }));
  return {
    machines: assignVacantZones(withFound(known, planned), zones),
    zones,
    nextOrdinals,
    version: oldestOf(versionsOf(machines)),
    controlPlaneVersion: newestOf(versionsOf(machines, 'master')),
    masterNum: isSettled
      ? spec.masterNum
      : (status.masterNum ?? inService(machines, 'master').length),
    workerNum: isSettled
      ? spec.workerNum
      : (status.workerNum ?? inService(machines, 'worker').length),
  };
}

/** `recorded` are the machines after the move was written. */
export function nextStepFor(
  move: Extract<Action, { do: 'create' | 'finish' | 'retire' }>,
  survey: ObservedState,
  recorded: readonly Machine[],
  goal?: Goal,
): NextStep {
  const known = new Set(survey.machines.map(({ name }) => name));
  const machines = (
    move.do === 'create' ? recorded.filter(({ name }) => !known.has(name)) : move.machines
  ).map(({ name }) => name);
  const action = `${move.do === 'retire' ? 'removing' : 'adding'} ${formatList(machines)}`;
  const turn = { do: move.do === 'retire' ? 'remove' : 'add', machines } as const;
  if (move.do === 'retire' && move.replacements) {
    return {
      ...turn,
      reason: 'Repairing',
      message: `Repairing: ${action}, which ${move.machines[0]?.symptom}`,
    };
  }
  if (!goal && survey.machines.some((machine) => isDueForRenewal(machine, survey.now))) {
    return {
      ...turn,
      reason: 'Renewing',
      message: `Replacing masters before their certificates expire: ${action}`,
    };
  }
  if (!goal) return { ...turn, reason: 'Mending', message: `Finishing earlier work: ${action}` };
  const serving = inService(survey.machines);
  const behind = serving.filter(({ version }) => isOlder(version, goal.version)).length;
  if (behind > 0) {
    return {
      ...turn,
      reason: 'Upgrading',
      message: `Upgrading to ${goal.version}, ${countOf(behind, 'machine')} to go: ${action}`,
    };
  }
  const isReplacing = inService(survey.machines, goal.role).some((machine) =>
    isOutdated(machine, goal, survey.now),
  );
  return isReplacing
    ? { ...turn, reason: 'Replacing', message: `Replacing ${goal.role}s: ${action}` }
    : {
        ...turn,
        reason: 'Scaling',
        message: `Scaling to ${countOf(survey.wanted[goal.role], goal.role)}: ${action}`,
      };
}
