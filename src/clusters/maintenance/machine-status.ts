// How the observed machines, and the action that the planner chose, go into a ProvisionedCluster's status.
import type {
  Machine,
  MachineRole,
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../api/provisioned-cluster.ts';
import { timestamp } from '../../api/status.ts';
import { newestOf, oldestOf } from '../../common/versions.ts';
import { asRepair, type Action } from './actions.ts';
import { differsFromSpec } from './goals.ts';
import {
  inService,
  isInService,
  machineNameOf,
  mergeMachines,
  ordinalOf,
  versionsOf,
} from './machines.ts';
import type { ObservedMachine, ObservedState } from './observed-state.ts';
import { assignVacantZones, layoutOf, zonesOf } from './zones.ts';

/** The fields of status that describe the machines, with `action` recorded in them. `shapes` are for new machines. */
export function statusAfter(
  { spec, status = {} }: ProvisionedCluster,
  state: ObservedState,
  action: Action | undefined,
  shapes: Record<MachineRole, string>,
): ProvisionedClusterStatus & { machines: Machine[] } {
  const { machines, now } = state;
  const nextOrdinals = perRole((role) =>
    Math.max(
      status.nextOrdinals?.[role] ?? 0,
      ...machines.filter((each) => each.role === role).map((each) => ordinalOf(each) + 1),
    ),
  );
  const orders = action?.type === 'add' ? action.orders : (asRepair(action)?.replacements ?? []);
  const planned: Machine[] = [];
  for (const { role, version, zone } of orders) {
    const name = machineNameOf(spec.clusterName, role, nextOrdinals[role]);
    planned.push({ name, role, phase: 'Planned', version, shape: shapes[role], zone });
    nextOrdinals[role] += 1;
  }
  const known = machines.map((machine) => ({
    ...withoutFindings(machine),
    ...phaseChange(machine, action, now),
  }));

  const isIdle = !action || action.type === 'wait';
  const isSettled = isIdle && !differsFromSpec(state, spec.version);
  const zones = perRole((role) =>
    isSettled ? zonesOf(inService(machines, role)) : layoutOf(state, role),
  );
  // These two change only when a change is complete, since an account's limits count from them.
  const counts = perRole((role) =>
    isSettled ? spec[`${role}Num`] : (status[`${role}Num`] ?? inService(machines, role).length),
  );
  return {
    machines: assignVacantZones(mergeMachines(known, planned), zones),
    zones,
    nextOrdinals,
    version: oldestOf(versionsOf(machines)),
    controlPlaneVersion: newestOf(versionsOf(machines, 'master')),
    masterNum: counts.master,
    workerNum: counts.worker,
  };
}

const perRole = <T>(valueFor: (role: MachineRole) => T): Record<MachineRole, T> => ({
  master: valueFor('master'),
  worker: valueFor('worker'),
});

const withoutFindings = ({
  symptom: _symptom,
  isGone: _isGone,
  hasOtherShape: _hasOtherShape,
  isNewerThanSpec: _isNewerThanSpec,
  isMarkedForRemoval: _isMarkedForRemoval,
  ...machine
}: ObservedMachine): Machine => machine;

function phaseChange(
  machine: ObservedMachine,
  action: Action | undefined,
  now: number,
): Partial<Machine> {
  if (action?.type === 'cancelDrain' && action.machines.includes(machine)) {
    return { phase: 'Joined', since: undefined };
  }
  const isRetired = action?.type === 'retire' && action.machines.includes(machine);
  if (!isRetired || machine.phase === 'Removing') return {};
  return isInService(machine)
    ? { phase: 'Draining', since: timestamp(new Date(now)) }
    : { phase: 'Failed' };
}
