// Reads what the autoscaler has written: the count of each MachineSet, and the Machines that it wants removed.
import {
  autoscalerAnnotations,
  type MachineObject,
  type MachineSet,
} from '../../api/autoscaler.ts';
import type { ScaleRequest, ScaleRequests } from '../maintenance/targets.ts';

export const isUnwanted = ({ metadata }: MachineObject): boolean =>
  metadata.annotations?.[autoscalerAnnotations.deleteMachine] !== undefined;

/** `objects` must have been read after `sets`, because the autoscaler names a machine before it lowers the count. */
export function scaleRequestsOf(
  sets: readonly MachineSet[],
  objects: readonly MachineObject[],
  machines: readonly { name: string; pool?: string }[],
): ScaleRequests {
  const named = new Set(objects.filter(isUnwanted).map(({ metadata }) => metadata.name));
  const requests = new Map<string, ScaleRequest>();
  for (const [pool, ofPool] of Map.groupBy(sets, ({ spec }) => spec.pool)) {
    const zones = ofPool.flatMap(({ spec }) =>
      Array.from({ length: spec.replicas }, () => spec.zone),
    );
    requests.set(pool, {
      count: zones.length,
      zones: ofPool[0]?.spec.zone === undefined ? undefined : zones.flatMap((zone) => zone ?? []),
      unwanted: machines
        .filter((machine) => machine.pool === pool && named.has(machine.name))
        .map(({ name }) => name),
    });
  }
  return requests;
}
