import type { MachineRole } from '../../api/provisioned-cluster.ts';
import { isOlder } from '../../common/versions.ts';
import { inService, joiningVersion, MACHINE_ROLES, versionsOf } from './machines.ts';
import { isDueForRenewal, type ObservedMachine, type ObservedState } from './observed-state.ts';

/**
 * One stage of a change to the spec. It is reached when the role has as many machines as the spec
 * asks for, all of them as the spec describes and on this version.
 */
export interface Goal {
  role: MachineRole;
  version: string;
}

/** Whether the machine must be replaced to reach the goal. */
export const needsReplacing = (machine: ObservedMachine, goal: Goal, now: number): boolean =>
  isOlder(machine.version, goal.version) ||
  Boolean(machine.hasOtherShape) ||
  isDueForRenewal(machine, now);

export function hasReached({ machines, wanted, now }: ObservedState, goal: Goal): boolean {
  // A workflow that was reset may ask for a version that the cluster has already passed.
  const controlPlaneVersion = joiningVersion(machines, 'master');
  if (controlPlaneVersion && isOlder(goal.version, controlPlaneVersion)) return true;
  const peers = inService(machines, goal.role);
  return (
    peers.length === wanted[goal.role] &&
    !peers.some((machine) => needsReplacing(machine, goal, now))
  );
}

/** Whether the machines differ from a spec that asks for this version. */
export const differsFromSpec = (state: ObservedState, version: string): boolean =>
  versionsOf(state.machines).some((each) => isOlder(version, each)) ||
  MACHINE_ROLES.some((role) => !hasReached(state, { role, version }));
