import pLimit from 'p-limit';
import { TurnQuota } from '../../../src/common/turns.ts';
import { OBJECTS_AT_ONCE } from './limits.ts';

/** Work that needs no request never waits, and would otherwise hold the event loop until all of it is done. */
const STARTS_PER_TURN = 16;

/**
 * Runs `work` on the items, `atOnce` at a time, and returns the results in the order of the items.
 * After a failure it starts no more. It throws the error of the earliest item that failed, and only
 * once the others have ended, so that no write is still under way when the caller goes on.
 */
export async function sideBySide<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<Result>,
  atOnce = OBJECTS_AT_ONCE,
): Promise<Result[]> {
  const limit = pLimit(atOnce);
  const quota = new TurnQuota(STARTS_PER_TURN);
  const failed = new AbortController();
  async function run(item: Item): Promise<Result> {
    while (!quota.take()) await quota.renewed();
    failed.signal.throwIfAborted();
    return work(item).catch((error: unknown) => {
      failed.abort(error);
      throw error;
    });
  }
  const outcomes = await Promise.allSettled([...items].map((item) => limit(run, item)));
  return outcomes.map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
}
