// A volume can be attached only in its own zone, so a cluster keeps as many machines in each zone as it had.
import type { Machine } from '../../api/provisioned-cluster.ts';
import { inGroup } from '../pools/groups.ts';
import type { GroupTarget } from './targets.ts';
import { isDiscarded, isInService } from './machines.ts';
import { servingIn, type ObservedState } from './observed-state.ts';

export const zonesOf = (machines: readonly Machine[]): string[] =>
  machines.flatMap(({ zone }) => zone ?? []);

/** A zone may be listed several times. Each entry of `taken` removes one entry of `zones`. */
export function subtractZones(zones: readonly string[], taken: readonly string[]): string[] {
  const left = [...zones];
  for (const zone of taken) {
    const index = left.indexOf(zone);
    if (index >= 0) left.splice(index, 1);
  }
  return left;
}

/**
 * The zone of each machine that a group is meant to have. A machine that is lost leaves its entry
 * behind for its replacement, unless the spec now asks for fewer. A surge machine adds no entry.
 */
export function layoutOf(state: ObservedState, target: GroupTarget): string[] {
  if (target.requiredZones) return target.requiredZones;
  const serving = zonesOf(servingIn(state, target));
  const recorded =
    target.recordedZones ??
    zonesOf(inGroup(state.machines, target).filter((each) => isInService(each) || each.joinedAt));
  const vacant = subtractZones(recorded, serving);
  const occupied = subtractZones(recorded, vacant);
  const room = Math.max(target.count - occupied.length, 0);
  const unrecorded = subtractZones(serving, recorded);
  return [...occupied, ...[...vacant, ...unrecorded].slice(0, room)];
}

/** Gives the vacant zones to those machines of one group that are Planned and have none. The platform places any others. */
export function assignVacantZones(
  machines: readonly Machine[],
  layout: readonly string[],
): Machine[] {
  const vacant = subtractZones(layout, zonesOf(machines.filter((each) => !isDiscarded(each))));
  return machines.map((machine) =>
    machine.phase === 'Planned' && !machine.zone ? { ...machine, zone: vacant.shift() } : machine,
  );
}
