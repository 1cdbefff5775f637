import type { PlacementStatus } from '../../api/application.ts';
import { isShortOfRoom } from './choice.ts';

const SHORTEST_PAUSE_MS = 15_000;
const LONGEST_PAUSE_MS = 5 * 60_000;

/**
 * No watch tells Slipway that a cluster has room again, so it measures again. That reads every Pod,
 * so each pause is as long as the wait so far. A placement on a new basis begins with short pauses again.
 */
export class RoomBackoff {
  #shortage?: { basis: PlacementStatus['basis']; since: number };

  /** When to measure again, or Infinity if room is not lacking. Times are milliseconds since the epoch. */
  nextMeasureAt(placed: PlacementStatus, now: number): number {
    if (!isShortOfRoom(placed)) {
      this.#shortage = undefined;
      return Infinity;
    }
    if (!this.#shortage || this.#shortage.basis !== placed.basis) {
      this.#shortage = { basis: placed.basis, since: now };
    }
    const waitedMs = now - this.#shortage.since;
    return now + Math.min(Math.max(waitedMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
  }
}
