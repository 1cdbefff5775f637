import type { MachineRole } from '../../api/provisioned-cluster.ts';
import { isOlder } from '../../common/versions.ts';
import type { GroupTarget } from './targets.ts';
import { joiningVersion, MACHINE_ROLES, versionsOf } from './machines.ts';
import {
  activeSetbackOf,
  isDueForRenewal,
  isGivenUp,
  servingIn,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { subtractZones, zonesOf } from './zones.ts';

/**
 * One stage of a change to the spec. It is reached when each group of the role has as many machines as it
 * is to have, all of them as the spec describes and on this version.
 */
export interface Goal {
  role: MachineRole;
  version: string;
}

/** Whether the machine must be replaced to reach the goal. */
export const needsReplacing = (machine: ObservedMachine, goal: Goal, now: number): boolean =>
  isOlder(machine.version, goal.version) ||
  Boolean(machine.hasOtherShape) ||
  isDueForRenewal(machine, now) ||
  isGivenUp(machine, now);

/** The group's machines that can stay: they are as the goal describes, and their zones have room for them. */
export function keepersOf(
  state: ObservedState,
  target: GroupTarget,
  goal: Goal,
): ObservedMachine[] {
  const upToDate = servingIn(state, target).filter(
    (machine) => !needsReplacing(machine, goal, state.now),
  );
  let room = target.requiredZones;
  return upToDate.filter((machine) => {
    if (!room) return true;
    const before = room.length;
    room = subtractZones(room, zonesOf([machine]));
    return room.length < before;
  });
}

/** A pool that is short because the platform has no machines for it holds up no change. */
export function hasGroupReached(state: ObservedState, target: GroupTarget, goal: Goal): boolean {
  const { length } = servingIn(state, target);
  const hasEnough = length === target.count;
  const isExcused = length < target.count && activeSetbackOf(target, state.now) !== undefined;
  return (hasEnough || isExcused) && keepersOf(state, target, goal).length === length;
}

export function hasReached(state: ObservedState, goal: Goal): boolean {
  // A workflow that was reset may ask for a version that the cluster has already passed.
  const controlPlaneVersion = joiningVersion(state.machines, 'master');
  if (controlPlaneVersion && isOlder(goal.version, controlPlaneVersion)) return true;
  return state.targets
    .filter(({ role }) => role === goal.role)
    .every((target) => hasGroupReached(state, target, goal));
}

/** Whether the machines differ from a spec that asks for this version. */
export const differsFromSpec = (state: ObservedState, version: string): boolean =>
  versionsOf(state.machines).some((each) => isOlder(version, each)) ||
  MACHINE_ROLES.some((role) => !hasReached(state, { role, version }));
