// Decides which machine to add to a built cluster, or remove from it, next. It is asked again after every action.
import { formatList } from '../../common/text.ts';
import type { Policy } from '../accounts/operations.ts';
import { mayRunUnder } from '../blueprint/upgrade-path.ts';
import { hasQuorum, isUnstarted, mayLeave } from '../kubeadm/etcd-quorum.ts';
import { MASTERS } from '../pools/groups.ts';
import { targetFor, type GroupTarget } from './targets.ts';
import { waitBecause, type Action, type MachineOrder } from './actions.ts';
import { hasReached, type Goal } from './goals.ts';
import { inService, isJoining, joiningVersion, MACHINES_AT_ONCE } from './machines.ts';
import {
  describeSymptoms,
  isDueForRenewal,
  servingIn,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { nextRepair } from './repair.ts';
import { mostDispensable, ordersFor } from './selection.ts';
import {
  changeWorkers,
  fillElasticPools,
  removeLostSpotMachines,
  removeUnwantedMachines,
} from './workers.ts';
import { layoutOf, subtractZones, zonesOf } from './zones.ts';

/**
 * Unfinished work comes first, then repair, then autoscaling, then the goal. The result is `wait` only if nothing else
 * can be done, and undefined if all is well.
 */
export function nextAction(state: ObservedState, policy: Policy, goal?: Goal): Action | undefined {
  const candidates = [
    retireUnusable(state, mayBeInEtcd),
    resumeJoining(state, 'Booting'),
    removeUnstartedMember(state),
    removeLostSpotMachines(state),
    nextRepair(state, policy),
    resumeJoining(state, 'Planned'),
    // These come late, so that a machine that cannot be destroyed does not block a repair.
    retireUnusable(state, (machine) => !mayBeInEtcd(machine)),
    removeUnwantedMachines(state),
    ...state.targets.map((target) => finishDrainInFullZone(state, target)),
    ...fillElasticPools(state),
    goal ? approachGoal(state, goal, policy) : renewMaster(state),
  ].filter((action) => action !== undefined);
  return candidates.find(({ type }) => type !== 'wait') ?? cancelDrains(state) ?? candidates[0];
}

/** When nothing else can be done, no drain that was begun earlier has a purpose any more. */
function cancelDrains({ machines, etcd }: ObservedState): Action | undefined {
  const staying = machines.filter(
    ({ phase, role, nodeName }) =>
      phase === 'Draining' && (role === 'worker' || etcd?.some(({ name }) => name === nodeName)),
  );
  return staying.length > 0 ? { type: 'cancelDrain', machines: staying } : undefined;
}

/** Whether the spec has changed under a machine that has not joined yet, or the autoscaler has given up on it. */
function isNoLongerWanted({ targets }: ObservedState, machine: ObservedMachine): boolean {
  const { hasOtherShape, isNewerThanSpec, unwantedSince, zone } = machine;
  const { count, requiredZones } = targetFor(targets, machine);
  const hasNoPlace = count === 0 || (zone && requiredZones && !requiredZones.includes(zone));
  return [hasOtherShape, isNewerThanSpec, unwantedSince, hasNoPlace].some(Boolean);
}

const mayBeInEtcd = ({ role, phase }: ObservedMachine): boolean =>
  role === 'master' && phase !== 'Removing';

/** Replaces a master whose certificates will expire. This needs no goal, so it goes on while a change is stalled. */
function renewMaster(state: ObservedState): Action | undefined {
  const masters = inService(state.machines, 'master');
  const due = masters.find((master) => isDueForRenewal(master, state.now));
  const version = joiningVersion(state.machines, 'master');
  if (!due || !version) return undefined;
  // The spec always asks for an odd number of masters.
  const hasReplacementJoined = masters.length % 2 === 0;
  if (hasReplacementJoined) return retireMaster(state, due);
  const order: MachineOrder = { role: 'master', version, zone: due.zone };
  return waitForControlPlane(state) ?? { type: 'add', orders: [order] };
}

/** Retires machines that can no longer serve. That includes a Draining master that has already left etcd. */
function retireUnusable(
  state: ObservedState,
  isCandidate: (machine: ObservedMachine) => boolean,
): Action | undefined {
  const { machines, etcd } = state;
  const hasLeftEtcd = ({ role, nodeName }: ObservedMachine): boolean =>
    role === 'master' && etcd !== undefined && !etcd.some(({ name }) => name === nodeName);
  const unusable = machines.filter(isCandidate).filter((machine) => {
    if (machine.phase === 'Draining') return hasLeftEtcd(machine);
    if (isJoining(machine)) return isNoLongerWanted(state, machine);
    return machine.phase !== 'Joined';
  });
  const master = unusable.find(
    ({ role, nodeName }) => role === 'master' && etcd && mayLeave(etcd, nodeName),
  );
  const chosen = master ? [master] : unusable.filter(({ role }) => role === 'worker');
  return chosen.length > 0
    ? { type: 'retire', machines: chosen.slice(0, MACHINES_AT_ONCE) }
    : undefined;
}

function resumeJoining(state: ObservedState, phase: 'Planned' | 'Booting'): Action | undefined {
  const unfinished = state.machines.filter(
    (machine) => machine.phase === phase && !isNoLongerWanted(state, machine),
  );
  // Workers go first, because a new master may bring a version at which they could no longer join.
  const workers = unfinished.filter(({ role }) => role === 'worker').slice(0, MACHINES_AT_ONCE);
  if (workers.length > 0) return { type: 'join', machines: workers };
  const master = unfinished.find(({ role }) => role === 'master');
  if (!master) return undefined;
  const wait = phase === 'Planned' ? waitForControlPlane(state) : undefined;
  return wait ?? { type: 'join', machines: [master] };
}

/**
 * Retires a Draining machine that recovered after its replacement had joined. If it stayed, it would
 * make up the number of machines while another zone is still short of one.
 */
function finishDrainInFullZone(state: ObservedState, target: GroupTarget): Action | undefined {
  const peers = servingIn(state, target);
  const layout = layoutOf(state, target);
  if (subtractZones(layout, zonesOf(peers)).length === 0) return undefined;
  const surplus = new Set<string | undefined>(subtractZones(zonesOf(peers), layout));
  const replaced = peers.find(
    ({ phase, zone, symptom }) => phase === 'Draining' && !symptom && surplus.has(zone),
  );
  if (!replaced) return undefined;
  return target.role === 'master'
    ? retireMaster(state, replaced)
    : { type: 'retire', machines: [replaced] };
}

function removeUnstartedMember({ etcd = [], machines }: ObservedState): Action | undefined {
  const isMasterBooting = machines.some(
    ({ role, phase }) => role === 'master' && phase === 'Booting',
  );
  const member = etcd.find(isUnstarted);
  return member && !isMasterBooting && hasQuorum(etcd)
    ? { type: 'removeEtcdMember', member }
    : undefined;
}

const retireMaster = (state: ObservedState, master: ObservedMachine): Action =>
  waitForControlPlane(state, master) ?? { type: 'retire', machines: [master] };

/** Undefined if it is safe to add a master, or to remove the master that is `leaving`, which need not be healthy. */
function waitForControlPlane(
  { machines, etcd }: ObservedState,
  leaving?: ObservedMachine,
): Action | undefined {
  if (!etcd) {
    return waitBecause(
      'EtcdUnreachable',
      'No member of etcd answers through the API server, so Slipway does not add or remove masters; check that the API server can reach the kubelets',
    );
  }
  const masters = inService(machines, 'master');
  const unhealthy = masters.filter((master) => master !== leaving && master.symptom);
  if (unhealthy.length > 0) {
    return waitBecause(
      'Degraded',
      `${describeSymptoms(unhealthy)}, so Slipway does not add or remove masters`,
    );
  }
  const unknown = etcd.filter(({ name }) => !masters.some(({ nodeName }) => nodeName === name));
  if (unknown.length > 0) {
    return waitBecause(
      'EtcdMismatch',
      `etcd has members that are not masters of this cluster (${formatList(unknown.map(({ name, id }) => name || id))}); remove them with etcdctl`,
    );
  }
  if (leaving && !mayLeave(etcd, leaving.nodeName)) {
    return waitBecause(
      'QuorumAtRisk',
      `etcd would lose its quorum without ${leaving.name}; bring the other masters back`,
    );
  }
  return undefined;
}

function approachGoal(state: ObservedState, goal: Goal, policy: Policy): Action | undefined {
  if (hasReached(state, goal)) return undefined;
  return goal.role === 'master' ? changeMasters(state, goal) : changeWorkers(state, goal, policy);
}

/** Masters change one at a time, and a new master joins before an old one goes. */
function changeMasters(state: ObservedState, goal: Goal): Action {
  const target = targetFor(state.targets, MASTERS);
  const hasSurplus = servingIn(state, target).length > target.count;
  const [leaving] = hasSurplus ? mostDispensable(state, target, goal, 1) : [];
  if (leaving) return retireMaster(state, leaving);
  const orders = ordersFor(state, target, goal, 1);
  return waitForControlPlane(state) ?? waitForWorkers(state, goal) ?? { type: 'add', orders };
}

/** The stages of an upgrade already keep to the skew policy. This is for a worker that has turned up since they were planned. */
function waitForWorkers({ machines }: ObservedState, { version }: Goal): Action | undefined {
  const behind = inService(machines, 'worker').filter(
    (worker) => !mayRunUnder(worker.version, version),
  );
  if (behind.length === 0) return undefined;
  return waitBecause(
    'WorkersBehind',
    `${formatList(behind.map(({ name }) => name))} would be too old for a master on ${version}; run "slipway retry" to plan the upgrade again`,
  );
}
