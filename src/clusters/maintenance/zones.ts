// A volume can be attached only in its own zone, so a cluster keeps as many machines in each zone as it had.
import type { Machine, MachineRole } from '../../api/provisioned-cluster.ts';
import { inService, isDiscarded, isInService } from './machines.ts';
import type { ObservedState } from './observed-state.ts';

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
 * The zone of each machine that a role is meant to have. A machine that is lost leaves its entry
 * behind for its replacement, unless the spec now asks for fewer. A surge machine adds no entry.
 */
export function layoutOf({ machines, zones, wanted }: ObservedState, role: MachineRole): string[] {
  const serving = zonesOf(inService(machines, role));
  const recorded =
    zones?.[role] ??
    zonesOf(machines.filter((each) => each.role === role && (isInService(each) || each.joinedAt)));
  const vacant = subtractZones(recorded, serving);
  const occupied = subtractZones(recorded, vacant);
  const room = Math.max(wanted[role] - occupied.length, 0);
  const unrecorded = subtractZones(serving, recorded);
  return [...occupied, ...[...vacant, ...unrecorded].slice(0, room)];
}

/** Gives the vacant zones to machines that are Planned and have none. The platform places any others. */
export function assignVacantZones(
  machines: readonly Machine[],
  layout: Record<MachineRole, string[]>,
): Machine[] {
  const staying = machines.filter((machine) => !isDiscarded(machine));
  const vacantFor = (role: MachineRole): string[] =>
    subtractZones(layout[role], zonesOf(staying.filter((each) => each.role === role)));
  const vacant = { master: vacantFor('master'), worker: vacantFor('worker') };
  return machines.map((machine) =>
    machine.phase === 'Planned' && !machine.zone
      ? { ...machine, zone: vacant[machine.role].shift() }
      : machine,
  );
}
