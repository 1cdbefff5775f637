// Which machines of a group go, and in which zones new ones are made.
import type { GroupTarget } from './targets.ts';
import type { MachineOrder } from './actions.ts';
import { keepersOf, needsReplacing, type Goal } from './goals.ts';
import { ordinalOf } from './machines.ts';
import { servingIn, type ObservedMachine, type ObservedState } from './observed-state.ts';
import { layoutOf, subtractZones, zonesOf } from './zones.ts';

/** The first `count` machines that should go. Each is chosen as if those before it had gone. */
export function mostDispensable(
  state: ObservedState,
  target: GroupTarget,
  goal: Goal,
  count: number,
): ObservedMachine[] {
  const layout = layoutOf(state, target);
  const chosen: ObservedMachine[] = [];
  while (chosen.length < count) {
    const peers = servingIn(state, target).filter((each) => !chosen.includes(each));
    const inZone = Map.groupBy(peers, ({ zone }) => zone);
    // A zone has a machine too many when a replacement has joined there.
    const surplus = new Set<string | undefined>(subtractZones(zonesOf(peers), layout));
    // The first criterion that differs decides, and the machine with the higher score goes first.
    const criteria: ((machine: ObservedMachine) => number | boolean)[] = [
      ({ zone }) => target.requiredZones !== undefined && (!zone || surplus.has(zone)),
      (machine) => machine.unwantedSince !== undefined,
      (machine) => needsReplacing(machine, goal, state.now),
      (machine) => needsReplacing(machine, goal, state.now) && surplus.has(machine.zone),
      (machine) => Boolean(machine.isMarkedForRemoval),
      (machine) => Boolean(machine.symptom),
      (machine) => machine.phase === 'Draining',
      (machine) => surplus.has(machine.zone),
      (machine) => inZone.get(machine.zone)?.length ?? 0,
      // The autoscaler names no machine when it takes back a request for more, so the newest ones go.
      (machine) => (target.isAutoscaled ? 1 : -1) * ordinalOf(machine),
    ];
    const [first] = peers.toSorted((a, b) => {
      const score = criteria.find((each) => each(a) !== each(b));
      return score ? Number(score(b)) - Number(score(a)) : 0;
    });
    if (!first) break;
    chosen.push(first);
  }
  return chosen;
}

/** Zones that have lost a machine come first, then growth, and then the zones of outdated machines. */
export function ordersFor(
  state: ObservedState,
  target: GroupTarget,
  goal: Goal,
  count: number,
): MachineOrder[] {
  const vacant = subtractZones(layoutOf(state, target), zonesOf(servingIn(state, target)));
  const zones = [...vacant, ...furtherZones(state, target, goal, { vacant, count })];
  const { role, pool } = target;
  const { version } = goal;
  return Array.from({ length: count }, (_, index) => ({ role, pool, version, zone: zones[index] }));
}

/** An entry that is undefined leaves the choice to the platform. */
function furtherZones(
  state: ObservedState,
  target: GroupTarget,
  goal: Goal,
  { vacant, count }: { vacant: string[]; count: number },
): (string | undefined)[] {
  if (target.requiredZones) {
    const settled = zonesOf(keepersOf(state, target, goal));
    return subtractZones(target.requiredZones, [...settled, ...vacant]);
  }
  const peers = servingIn(state, target);
  const growth = target.count - peers.length - vacant.length;
  const alreadyReplaced = subtractZones(zonesOf(peers), layoutOf(state, target)).length;
  const predecessors = mostDispensable(state, target, goal, alreadyReplaced + count);
  return [
    ...Array.from({ length: growth }, () => undefined),
    ...predecessors.slice(alreadyReplaced).map(({ zone }) => zone),
  ];
}
