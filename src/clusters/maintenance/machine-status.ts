// How the observed machines, and the action that the planner chose, go into a ProvisionedCluster's status.
import type {
  Machine,
  MachineGroup,
  ProvisionedCluster,
  ProvisionedClusterStatus,
} from '../../api/provisioned-cluster.ts';
import { timestamp } from '../../api/status.ts';
import type { PoolStatus } from '../../api/worker-pools.ts';
import { newestOf, oldestOf } from '../../common/versions.ts';
import { DEFAULT_WORKERS, inGroup, MASTERS, nounOf, poolNameOf } from '../pools/groups.ts';
import { targetFor, type GroupTarget, type Shapes } from './targets.ts';
import { asRepair, type Action } from './actions.ts';
import { differsFromSpec } from './goals.ts';
import { isInService, machineNameOf, mergeMachines, ordinalOf, versionsOf } from './machines.ts';
import {
  activeSetbackOf,
  servingIn,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { assignVacantZones, layoutOf, zonesOf } from './zones.ts';

/** The fields of status that describe the machines, with `action` recorded in them. `shapes` are for new machines. */
export function statusAfter(
  { spec, status = {} }: ProvisionedCluster,
  state: ObservedState,
  action: Action | undefined,
  shapes: Shapes,
): ProvisionedClusterStatus & { machines: Machine[] } {
  const { machines, targets, now } = state;
  const nextOrdinals = nextOrdinalsOf({ ...status, machines });
  const orders = action?.type === 'add' ? action.orders : (asRepair(action)?.replacements ?? []);
  const planned: Machine[] = [];
  for (const order of orders) {
    const name = machineNameOf(spec.clusterName, order, nextOrdinals[order.role]);
    planned.push({ name, ...order, phase: 'Planned', shape: shapes[nounOf(order)] });
    nextOrdinals[order.role] += 1;
  }
  const known = machines.map((machine) => ({
    ...withoutFindings(machine),
    ...phaseChange(machine, action, now),
  }));

  const isIdle = !action || action.type === 'wait';
  const isSettled = isIdle && !differsFromSpec(state, spec.version);
  const zonesFor = (group: MachineGroup): string[] => {
    const target = targetFor(targets, group);
    const serving = servingIn(state, target);
    return isSettled && serving.length === target.count
      ? zonesOf(serving)
      : layoutOf(state, target);
  };
  const placed = targets.flatMap((target) =>
    assignVacantZones(inGroup([...known, ...planned], target), zonesFor(target)),
  );
  const pools = targets
    .filter(({ pool, isRemoved }) => pool && !isRemoved)
    .map((target) => poolStatusOf(state, target, zonesFor(target)));
  // These change only when a change is complete, since an account's limits count from them.
  const counts = isSettled ? spec : status;
  return {
    machines: mergeMachines(placed, []),
    zones: { master: zonesFor(MASTERS), worker: zonesFor(DEFAULT_WORKERS) },
    pools: pools.length > 0 ? pools : undefined,
    nextOrdinals,
    version: oldestOf(versionsOf(machines)),
    controlPlaneVersion: newestOf(versionsOf(machines, 'master')),
    masterNum: counts.masterNum ?? servingIn(state, MASTERS).length,
    workerNum: counts.workerNum ?? servingIn(state, DEFAULT_WORKERS).length,
    workerPools: counts.workerPools,
  };
}

/** The numbers that the next master and the next worker get in their names. */
export function nextOrdinalsOf({
  machines = [],
  nextOrdinals,
}: ProvisionedClusterStatus): Record<Machine['role'], number> {
  const nextFor = (role: Machine['role']): number =>
    Math.max(
      nextOrdinals?.[role] ?? 0,
      ...machines.filter((each) => each.role === role).map((each) => ordinalOf(each) + 1),
    );
  return { master: nextFor('master'), worker: nextFor('worker') };
}

const poolStatusOf = (state: ObservedState, target: GroupTarget, zones: string[]): PoolStatus => ({
  name: poolNameOf(target),
  replicas: target.count,
  readyReplicas: servingIn(state, target).filter(({ symptom }) => !symptom).length,
  zones: zones.length > 0 ? zones : undefined,
  setback: activeSetbackOf(target, state.now),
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
