// The planner's decisions about pools of workers.
import type { Policy } from '../accounts/operations.ts';
import { poolNameOf } from '../pools/groups.ts';
import { isElastic, targetFor, type GroupTarget } from './targets.ts';
import { waitBecause, type Action } from './actions.ts';
import { hasGroupReached, keepersOf, needsReplacing, type Goal } from './goals.ts';
import { inService, joiningVersion, MACHINES_AT_ONCE } from './machines.ts';
import {
  activeSetbackOf,
  describeSymptoms,
  servingIn,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { mostDispensable, ordersFor } from './selection.ts';
import { subtractZones, zonesOf } from './zones.ts';

/** Changes one pool at a time. Pools that grow come first, so that Pods have somewhere to go. */
export function changeWorkers(
  state: ObservedState,
  goal: Goal,
  policy: Policy,
): Action | undefined {
  if (joiningVersion(state.machines, 'worker') !== goal.version) {
    return waitBecause('MastersBehind', `Workers wait until every master is on ${goal.version}`);
  }
  const pools = state.targets.filter(({ role }) => role === 'worker');
  const short = pools.filter((target) => servingIn(state, target).length < target.count);
  const actions = [...new Set([...short, ...pools])]
    .filter((target) => !hasGroupReached(state, target, goal))
    // A pool that is removed may be the only place for its Pods until its successor has machines.
    .filter(({ isRemoved }) => !isRemoved || short.length === 0)
    .map((target) => changePool(state, target, goal, policy));
  return actions.find(({ type }) => type !== 'wait') ?? actions[0];
}

function changePool(state: ObservedState, target: GroupTarget, goal: Goal, policy: Policy): Action {
  const workers = servingIn(state, target);
  const keepers = keepersOf(state, target, goal);
  const isReplacing = keepers.length < workers.length;
  // Whatever ails a new worker in one pool would ail those of the next.
  const unhealthy = inService(state.machines, 'worker').filter(
    (machine) => machine.symptom && !needsReplacing(machine, goal, state.now),
  );
  if (isReplacing && target.count > 0 && unhealthy.length > 0) {
    return waitBecause(
      'Degraded',
      `${describeSymptoms(unhealthy)}, so Slipway replaces no further workers`,
    );
  }
  if (workers.length > target.count) {
    const count = Math.min(workers.length - target.count, MACHINES_AT_ONCE);
    return { type: 'retire', machines: mostDispensable(state, target, goal, count) };
  }
  const surge = isReplacing ? (target.maxSurge ?? policy.maxSurge) : 0;
  const room = target.count + surge - workers.length;
  return addWorkers(state, target, goal, Math.min(room, target.count - keepers.length));
}

function addWorkers(state: ObservedState, target: GroupTarget, goal: Goal, count: number): Action {
  const setback = activeSetbackOf(target, state.now);
  if (!setback) {
    return {
      type: 'add',
      orders: ordersFor(state, target, goal, Math.min(count, MACHINES_AT_ONCE)),
    };
  }
  return waitBecause(
    'PoolCannotGrow',
    `Pool ${poolNameOf(target)} could not get a machine, and Slipway tries again at ${setback.retryAt}: ${setback.message}`,
    Date.parse(setback.retryAt),
  );
}

/** A spot instance that the platform took back says nothing about the cluster's health, so this is no repair. */
export function removeLostSpotMachines({ machines, targets }: ObservedState): Action | undefined {
  const lost = inService(machines).filter(
    (machine) => machine.isGone && targetFor(targets, machine).isSpot,
  );
  return retiring(lost, 'SpotLost');
}

/** The autoscaler first names a machine and then lowers the count, so a machine goes only when both are done. */
export function removeUnwantedMachines(state: ObservedState): Action | undefined {
  const leaving = state.targets.flatMap((target) => {
    let staying = servingIn(state, target);
    return staying.filter((machine) => {
      if (!machine.unwantedSince || !isSurplus(machine, staying, target)) return false;
      staying = staying.filter((other) => other !== machine);
      return true;
    });
  });
  return retiring(leaving, 'Unwanted');
}

const isSurplus = (
  { zone }: ObservedMachine,
  peers: readonly ObservedMachine[],
  { count, requiredZones }: GroupTarget,
): boolean =>
  requiredZones && zone
    ? subtractZones(zonesOf(peers), requiredZones).includes(zone)
    : peers.length > count;

const retiring = (
  machines: ObservedMachine[],
  cause: 'SpotLost' | 'Unwanted',
): Action | undefined =>
  machines.length > 0
    ? { type: 'retire', machines: machines.slice(0, MACHINES_AT_ONCE), cause }
    : undefined;

/** Fills spot and autoscaled pools. This needs no goal, so it goes on between the steps of an upgrade and while a change is stalled. */
export function fillElasticPools(state: ObservedState): Action[] {
  const version = joiningVersion(state.machines, 'worker');
  if (!version) return [];
  return state.targets.filter(isElastic).flatMap((target) => {
    const { length } = servingIn(state, target);
    const mayGrow = activeSetbackOf(target, state.now) ? Infinity : (target.checkedMax ?? 0);
    const missing = Math.min(target.count, mayGrow) - length;
    return missing > 0 ? addWorkers(state, target, { role: 'worker', version }, missing) : [];
  });
}
