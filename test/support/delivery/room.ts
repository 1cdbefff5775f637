import { RoomMeasure } from '../../../src/delivery/placement/room-measure.ts';
import { demandOf } from '../../../src/delivery/placement/room.ts';

/** How many of the workload's pods these nodes can hold. */
export function roomFor(workload, nodes, pods) {
  const demand = demandOf(workload);
  const measure = new RoomMeasure([demand]);
  measure.addNodes(nodes);
  measure.addPods(pods);
  return measure.roomFor(demand);
}
