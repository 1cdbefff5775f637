// What to add to a built cluster, or remove from it, next. It is asked again after every move.
import { formatList } from '../../common/text.ts';
import { isOlder } from '../../common/versions.ts';
import type { Policy } from '../accounts/operations.ts';
import { hasQuorum, isUnstarted, mayLeave } from '../kubeadm/etcd-quorum.ts';
import { MACHINES_AT_ONCE, ordinalOf } from './machines.ts';
import {
  describeSymptoms,
  inService,
  joiningVersion,
  waitBecause,
  type Action,
  type MachineOrder,
  type ObservedMachine,
  type ObservedState,
} from './observed-state.ts';
import { nextRepair } from './repair.ts';
import { layoutOf, subtractZones, zonesOf } from './zones.ts';

/** All machines of one role: as many as the spec says, as it describes them, on this version. */
export type Goal = Pick<MachineOrder, 'role' | 'version'>;

/**
 * Unfinished work comes first, then repair, then the goal. A hold is returned only if nothing else
 * can be done, and undefined if all is well.
 */
export function nextAction(survey: ObservedState, policy: Policy, goal?: Goal): Action | undefined {
  const moves = [
    clearAway(survey, mayBeInEtcd),
    finish(survey, 'Booting'),
    expelStillborn(survey),
    nextRepair(survey, policy),
    finish(survey, 'Planned'),
    // These come late, so that one that cannot be destroyed holds up no repair.
    clearAway(survey, (machine) => !mayBeInEtcd(machine)),
    finishDrainInFullZone(survey, 'master'),
    finishDrainInFullZone(survey, 'worker'),
    goal ? undefined : renewMaster(survey),
    goal && !hasReached(survey, goal)
      ? (goal.role === 'master' ? changeMasters : changeWorkers)(survey, goal, policy)
      : undefined,
  ];
  const move = moves.find((each) => each && each.do !== 'hold') ?? moves.find(Boolean);
  if (move && move.do !== 'hold') return move;
  // With nothing left to do for now, a drain that was begun for an earlier purpose is called off.
  const spared = survey.machines.filter(
    ({ phase, role, nodeName }) =>
      phase === 'Draining' &&
      (role === 'worker' || survey.etcd?.some(({ name }) => name === nodeName)),
  );
  return spared.length > 0 ? { do: 'spare', machines: spared } : move;
}

export const isOutdated = (machine: ObservedMachine, goal: Goal, now: number): boolean =>
  isOlder(machine.version, goal.version) ||
  Boolean(machine.isObsolete) ||
  isDueForRenewal(machine, now);

/** A goal that the cluster has gone past, as one is that a reset brings back, counts as reached. */
export function hasReached({ machines, wanted, now }: ObservedState, goal: Goal): boolean {
  const peers = inService(machines, goal.role);
  return (
    isOlder(goal.version, joiningVersion(machines, 'master') ?? goal.version) ||
    (peers.length === wanted[goal.role] && !peers.some((machine) => isOutdated(machine, goal, now)))
  );
}

const mayBeInEtcd = ({ role, phase }: ObservedMachine): boolean =>
  role === 'master' && phase !== 'Removing';

export const isDueForRenewal = ({ renewsAt = '' }: ObservedMachine, now: number): boolean =>
  Date.parse(renewsAt) <= now;

/** It asks nothing of the spec, so it goes on while a change is stopped. An even number means that the new one is there. */
function renewMaster(survey: ObservedState): Action | undefined {
  const masters = inService(survey.machines, 'master');
  const due = masters.find((master) => isDueForRenewal(master, survey.now));
  const version = joiningVersion(survey.machines, 'master');
  if (!due || !version) return undefined;
  return masters.length % 2 === 0
    ? (obstacleToMasters(survey, due) ?? { do: 'retire', machines: [due] })
    : (obstacleToMasters(survey) ?? {
        do: 'create',
        orders: [{ role: 'master', version, zone: due.zone }],
      });
}

/** Machines that can no longer serve. A master that has left etcd is one, whatever its record says. */
function clearAway(
  { machines, etcd }: ObservedState,
  isMeant: (machine: ObservedMachine) => boolean,
): Action | undefined {
  const hasLeftEtcd = ({ role, nodeName }: ObservedMachine): boolean =>
    role === 'master' && etcd !== undefined && !etcd.some(({ name }) => name === nodeName);
  const spent = machines.filter(isMeant).filter((machine) => {
    if (machine.phase === 'Draining') return hasLeftEtcd(machine);
    if (machine.phase === 'Planned' || machine.phase === 'Booting') return machine.isObsolete;
    return machine.phase !== 'Joined';
  });
  const master = spent.find(
    ({ role, nodeName }) => role === 'master' && etcd && mayLeave(etcd, nodeName),
  );
  const chosen = master ? [master] : spent.filter(({ role }) => role === 'worker');
  return chosen.length > 0
    ? { do: 'retire', machines: chosen.slice(0, MACHINES_AT_ONCE) }
    : undefined;
}

function finish(survey: ObservedState, phase: 'Planned' | 'Booting'): Action | undefined {
  const unfinished = survey.machines.filter(
    (machine) => machine.phase === phase && !machine.isObsolete,
  );
  const master = unfinished.find(({ role }) => role === 'master');
  const workers = unfinished.filter(({ role }) => role === 'worker').slice(0, MACHINES_AT_ONCE);
  // Workers first, since the master may bring a version at which they could no longer join.
  if (workers.length > 0) return { do: 'finish', machines: workers };
  const obstacle = master && phase === 'Planned' ? obstacleToMasters(survey) : undefined;
  return obstacle ?? (master && { do: 'finish', machines: [master] });
}

/** A machine that recovers after its replacement has joined would make up the number for a zone that is short. */
function finishDrainInFullZone(
  survey: ObservedState,
  role: MachineOrder['role'],
): Action | undefined {
  const peers = inService(survey.machines, role);
  const layout = layoutOf(survey, role);
  if (subtractZones(layout, zonesOf(peers)).length === 0) return undefined;
  const surplus = new Set<string | undefined>(subtractZones(zonesOf(peers), layout));
  const replaced = peers.find(
    ({ phase, zone, symptom: trouble }) => phase === 'Draining' && !trouble && surplus.has(zone),
  );
  if (!replaced) return undefined;
  const obstacle = role === 'master' ? obstacleToMasters(survey, replaced) : undefined;
  return obstacle ?? { do: 'retire', machines: [replaced] };
}

function expelStillborn({ etcd = [], machines }: ObservedState): Action | undefined {
  const isJoining = machines.some(({ role, phase }) => role === 'master' && phase === 'Booting');
  const member = etcd.find(isUnstarted);
  return member && !isJoining && hasQuorum(etcd) ? { do: 'expel', member } : undefined;
}

/** The one that is `leaving` need not be healthy. */
function obstacleToMasters(
  { machines, etcd }: ObservedState,
  leaving?: ObservedMachine,
): Action | undefined {
  if (!etcd) {
    return waitBecause(
      'EtcdUnreachable',
      'No member of etcd answers through the API server, so no master is changed; check that the API server can reach the kubelets',
    );
  }
  const masters = inService(machines, 'master');
  const ailing = masters.filter((master) => master !== leaving && master.symptom);
  if (ailing.length > 0) {
    return waitBecause('Degraded', `${describeSymptoms(ailing)}, so no master is changed`);
  }
  const strangers = etcd.filter(({ name }) => !masters.some(({ nodeName }) => nodeName === name));
  if (strangers.length > 0) {
    return waitBecause(
      'EtcdMismatch',
      `etcd has the members ${formatList(strangers.map(({ name, id }) => name || id))}, which are no masters of this cluster; remove them with etcdctl`,
    );
  }
  return leaving && !mayLeave(etcd, leaving.nodeName)
    ? waitBecause(
        'QuorumAtRisk',
        `etcd would have no majority without ${leaving.name}; bring the other masters back`,
      )
    : undefined;
}

/** The first `count` machines that should go. Each is chosen as if those before it had gone. */
function mostDispensable(survey: ObservedState, goal: Goal, count: number): ObservedMachine[] {
  const layout = layoutOf(survey, goal.role);
  const chosen: ObservedMachine[] = [];
  while (chosen.length < count) {
    const peers = inService(survey.machines, goal.role).filter((each) => !chosen.includes(each));
    const inZone = Map.groupBy(peers, ({ zone }) => zone);
    // A zone with a machine too many is one where a replacement has joined.
    const surplus = new Set<string | undefined>(subtractZones(zonesOf(peers), layout));
    const rank = (machine: ObservedMachine): number[] => [
      Number(isOutdated(machine, goal, survey.now)),
      Number(isOutdated(machine, goal, survey.now) && surplus.has(machine.zone)),
      Number(Boolean(machine.isMarkedForRemoval)),
      Number(Boolean(machine.symptom)),
      Number(machine.phase === 'Draining'),
      Number(surplus.has(machine.zone)),
      inZone.get(machine.zone)?.length ?? 0,
      -ordinalOf(machine),
    ];
    const [first] = peers
      .map((machine) => ({ machine, ranks: rank(machine) }))
      .sort(
        (a, b) => b.ranks.map((each, index) => each - (a.ranks[index] ?? 0)).find(Boolean) ?? 0,
      );
    if (!first) break;
    chosen.push(first.machine);
  }
  return chosen;
}

/** Zones that have lost a machine come first, then growth, and then the zones of outdated machines. */
function ordersFor(survey: ObservedState, goal: Goal, count: number): MachineOrder[] {
  const layout = layoutOf(survey, goal.role);
  const peers = inService(survey.machines, goal.role);
  const vacant = subtractZones(layout, zonesOf(peers));
  const growth = survey.wanted[goal.role] - peers.length - vacant.length;
  const alreadyReplaced = subtractZones(zonesOf(peers), layout).length;
  const predecessors = mostDispensable(survey, goal, alreadyReplaced + count).slice(
    alreadyReplaced,
  );
  const zones = [
    ...vacant,
    ...Array.from({ length: growth }, () => undefined),
    ...predecessors.map(({ zone }) => zone),
  ];
  return Array.from({ length: count }, (_, index) => ({ ...goal, zone: zones[index] }));
}

/** One at a time, and a new one before an old one goes. */
function changeMasters(survey: ObservedState, goal: Goal): Action {
  const hasSpare = inService(survey.machines, 'master').length > survey.wanted.master;
  const [leaving] = hasSpare ? mostDispensable(survey, goal, 1) : [];
  return (
    obstacleToMasters(survey, leaving) ??
    (leaving
      ? { do: 'retire', machines: [leaving] }
      : { do: 'create', orders: ordersFor(survey, goal, 1) })
  );
}

function changeWorkers(survey: ObservedState, goal: Goal, { maxSurge }: Policy): Action {
  if (joiningVersion(survey.machines, 'worker') !== goal.version) {
    return waitBecause('MastersBehind', `Workers wait until every master is on ${goal.version}`);
  }
  const workers = inService(survey.machines, 'worker');
  const fresh = workers.filter((machine) => !isOutdated(machine, goal, survey.now));
  const isRolling = fresh.length < workers.length;
  const ailing = fresh.filter(({ symptom: trouble }) => trouble);
  if (isRolling && ailing.length > 0) {
    return waitBecause('Degraded', `${describeSymptoms(ailing)}, so no further worker is replaced`);
  }
  const { worker: wanted } = survey.wanted;
  if (workers.length > wanted) {
    return {
      do: 'retire',
      machines: mostDispensable(survey, goal, Math.min(workers.length - wanted, MACHINES_AT_ONCE)),
    };
  }
  const room = wanted + (isRolling ? maxSurge : 0) - workers.length;
  const count = Math.min(room, wanted - fresh.length, MACHINES_AT_ONCE);
  return { do: 'create', orders: ordersFor(survey, goal, count) };
}
