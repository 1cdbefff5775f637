import type { Distribution } from '../../src/api/distribution.ts';
import { digest } from '../../src/common/digest.ts';
import { checkIntervalOf } from '../../src/delivery/sources/pins/requests.ts';
import { sourceCheckIdOf, type SourceCheck } from '../../temporal/source-checks.ts';
import type { WorkQueue } from '../signals/work-queue.ts';

/**
 * Starts a check of each Distribution's source at its interval. The times follow from the clock and the
 * name alone, so the checks are spread out, a restart delays none, and all watchers start the same run.
 */
export class SourceCheckTimers implements Disposable {
  /** By the workflow id of the check. */
  readonly #timers = new Map<string, { intervalMs: number; timer: NodeJS.Timeout }>();
  readonly #queue: Pick<WorkQueue, 'add'>;
  readonly #start: (check: SourceCheck) => Promise<void>;

  constructor(queue: Pick<WorkQueue, 'add'>, start: (check: SourceCheck) => Promise<void>) {
    this.#queue = queue;
    this.#start = start;
  }

  /** `distribution` is undefined once it is gone. */
  onChange({ namespace, name }: SourceCheck, distribution: Distribution | undefined): void {
    const check = { namespace, name };
    const id = sourceCheckIdOf(check);
    const intervalMs = ((distribution && checkIntervalOf(distribution)) ?? 0) * 1000;
    const known = this.#timers.get(id);
    if (known?.intervalMs === intervalMs) return;
    clearTimeout(known?.timer);
    this.#timers.delete(id);
    if (intervalMs > 0) this.#schedule(check, intervalMs, Date.now());
  }

  [Symbol.dispose](): void {
    for (const { timer } of this.#timers.values()) clearTimeout(timer);
  }

  #schedule(check: SourceCheck, intervalMs: number, after: number): void {
    const id = sourceCheckIdOf(check);
    const offset = Number.parseInt(digest(id).slice(0, 8), 16);
    const dueAt = after + intervalMs - ((after + offset) % intervalMs);
    const timer = setTimeout(() => {
      const lane = { fairnessKey: check.namespace, isResync: true };
      this.#queue.add(`start ${id}`, () => this.#start(check), lane);
      // A timer may fire a moment early.
      this.#schedule(check, intervalMs, Math.max(dueAt, Date.now()));
    }, dueAt - Date.now());
    this.#timers.set(id, { intervalMs, timer });
  }
}
