// Keeps one namespace's flood from holding up the others in Temporal's task queues. A run's workflow
// tasks, activities and children all inherit the priority that the run was started with.
import type { Priority } from '@temporalio/common';
import { priorityKeyBeside, workflowIdOf, type Subject } from './contract.ts';

const MAX_FAIRNESS_KEY_LENGTH = 64;
const RECENT_MS = 60_000;

/**
 * Whose turn an object's work takes: its namespace's, on the hub. A member counts as one, because whoever
 * writes there can choose the namespace. The slash keeps both other forms apart from any namespace.
 */
export const fairnessKeyOf = ({ kind, cluster, namespace }: Subject): string =>
  (cluster ? `member/${cluster}` : (namespace ?? `kind/${kind}`)).slice(0, MAX_FAIRNESS_KEY_LENGTH);

/**
 * Temporal heeds fairness keys only where that has been turned on, but priorities by default. So the
 * more objects a namespace has woken in the last minute, the lower the priority of its next run.
 */
export class RunPriorities {
  /** By workflow id, the oldest first. */
  readonly #recent = new Map<string, { fairnessKey: string; wokenAt: number }>();
  /** The number of entries in `#recent`, by fairness key. */
  readonly #counts = new Map<string, number>();

  /** Counts the object as woken, and returns the priority for its run. */
  next(subject: Subject): Priority {
    const now = performance.now();
    for (const [id, { wokenAt }] of this.#recent) {
      if (now - wokenAt < RECENT_MS) break;
      this.#forget(id);
    }
    const id = workflowIdOf(subject);
    const fairnessKey = fairnessKeyOf(subject);
    this.#forget(id);
    const others = this.#counts.get(fairnessKey) ?? 0;
    this.#recent.set(id, { fairnessKey, wokenAt: now });
    this.#counts.set(fairnessKey, others + 1);
    return { fairnessKey, priorityKey: priorityKeyBeside(others) };
  }

  #forget(id: string): void {
    const { fairnessKey } = this.#recent.get(id) ?? {};
    if (fairnessKey === undefined) return;
    this.#recent.delete(id);
    const left = (this.#counts.get(fairnessKey) ?? 0) - 1;
    if (left > 0) this.#counts.set(fairnessKey, left);
    else this.#counts.delete(fairnessKey);
  }
}
