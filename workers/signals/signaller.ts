import { Histogram } from 'prom-client';
import { workflowIdOf, type Subject } from '../../temporal/contract.ts';
import { fairnessKeyOf } from '../../temporal/priorities.ts';
import type { WorkQueue } from './work-queue.ts';

const delays = new Histogram({
  name: 'slipway_signal_delay_seconds',
  help: 'From a change that the watcher has seen until Temporal has taken the signal.',
  buckets: [0.05, 0.25, 1, 5, 30],
});

/** The calls to Temporal that change detectors need. They are in temporal/signals.ts. */
export interface TemporalCalls {
  wake(subject: Subject, members?: string[]): Promise<void>;
  wakeIfRunning(subject: Subject): Promise<void>;
  hasOpenRun(subject: Subject): Promise<boolean>;
}

/** What one workflow has yet to be told. */
interface Unsent {
  subject: Subject;
  hasNewInputs: boolean;
  members: Set<string>;
  /** When the oldest of these changes was seen, on the clock of `performance.now()`. */
  seenAt: number;
}

/**
 * Sends the signals of all change detectors. Requests for one workflow are merged while they wait,
 * and a signal is retried until Temporal has taken it.
 */
export class Signaller {
  /** By workflow id. */
  readonly #unsent = new Map<string, Unsent>();
  readonly #sending = new Set<string>();
  readonly #queue: WorkQueue;
  readonly #temporal: TemporalCalls;

  constructor(queue: WorkQueue, temporal: TemporalCalls) {
    this.#queue = queue;
    this.#temporal = temporal;
  }

  /** Tells the workflow to read its inputs again, and starts it if it has no open run. */
  wake(subject: Subject, seenAt = performance.now()): void {
    const id = workflowIdOf(subject);
    this.#merge({ subject, hasNewInputs: true, members: new Set(), seenAt });
    this.#queue.add(`signal ${id}`, () => this.#send(id), { fairnessKey: fairnessKeyOf(subject) });
  }

  /** Tells the workflow that something has changed in a member. */
  wakeForMember(subject: Subject, member: string): void {
    const id = workflowIdOf(subject);
    const seenAt = performance.now();
    this.#merge({ subject, hasNewInputs: false, members: new Set([member]), seenAt });
    // Waiting for the next turn of the event loop lets members that changed together share a signal.
    this.#queue.addAfter(`signal ${id}`, 0, () => this.#send(id), {
      fairnessKey: fairnessKeyOf(subject),
    });
  }

  /** Whether the workflow has an open run, or is about to get one from a signal that is on its way. */
  async isRunningOrStarting(subject: Subject): Promise<boolean> {
    const id = workflowIdOf(subject);
    return this.#unsent.has(id) || this.#sending.has(id) || this.#temporal.hasOpenRun(subject);
  }

  /** For an object that is gone. A run that is waiting is woken so that it ends, and none is started. */
  dismiss(subject: Subject): Promise<void> {
    this.#unsent.delete(workflowIdOf(subject));
    return this.#temporal.wakeIfRunning(subject);
  }

  #merge(more: Unsent): void {
    const id = workflowIdOf(more.subject);
    const unsent = this.#unsent.get(id);
    if (!unsent) {
      this.#unsent.set(id, more);
      return;
    }
    unsent.hasNewInputs ||= more.hasNewInputs;
    unsent.seenAt = Math.min(unsent.seenAt, more.seenAt);
    for (const member of more.members) unsent.members.add(member);
  }

  async #send(id: string): Promise<void> {
    const unsent = this.#unsent.get(id);
    if (!unsent) return;
    this.#unsent.delete(id);
    this.#sending.add(id);
    try {
      if (unsent.hasNewInputs) await this.#temporal.wake(unsent.subject);
      if (unsent.members.size > 0) await this.#temporal.wake(unsent.subject, [...unsent.members]);
      delays.observe((performance.now() - unsent.seenAt) / 1000);
    } catch (error) {
      this.#merge(unsent);
      throw error;
    } finally {
      this.#sending.delete(id);
    }
  }
}
