// A hook may run for hours. The patient activity waits for it, so that the workflow has nothing to poll.
import { activityInfo } from '@temporalio/activity';
import { AWAITING_HOOK, type SyncResult } from '../../../src/delivery/sync/sync-result.ts';

/** Half of the activity's time limit. The workflow then starts another, which has all of its attempts. */
const LONGEST_WAIT_MS = 300_000;
/** A fifth of a worker's slots. Any further activity gives its slot back, and waits in Temporal's backoff. */
const MAX_WAITING = 100;
/** That uses up attempts, so the activity ends well before its last. */
const MAX_ATTEMPTS_IN_BACKOFF = 20;

/** The activities of one worker that wait for a hook. */
export class HookWaits {
  #waiting = 0;

  /** Repeats the try for as long as it only finds that the hook in `reportedMessage` is still running. */
  async tryUntilNews(
    tryMember: () => Promise<SyncResult>,
    reportedMessage = '',
  ): Promise<SyncResult> {
    const endsAt = Date.now() + LONGEST_WAIT_MS;
    let result = await tryMember();
    while (isKnownWait(result, reportedMessage) && Date.now() < endsAt) {
      if (this.#waiting >= MAX_WAITING) {
        if (activityInfo().attempt >= MAX_ATTEMPTS_IN_BACKOFF) return result;
        throw new Error(result.message);
      }
      this.#waiting++;
      result = await tryMember().finally(() => this.#waiting--);
    }
    return result;
  }
}

/** A message names the hook, and after a colon what holds it up. That is news only once, as its wording varies. */
function isKnownWait({ reason, message }: SyncResult, reported: string): boolean {
  const [hook, cause] = message.split(': ');
  const [reportedHook, reportedCause] = reported.split(': ');
  return reason === AWAITING_HOOK && hook === reportedHook && Boolean(!cause || reportedCause);
}
