import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import { longPoll } from '../../temporal/connection.ts';

/** Temporal answers a wait for new events after 20 s at the latest. */
const LONG_POLL_DEADLINE_MS = 40_000;
/** How often the activities send heartbeats while their run cannot be followed. */
const FALLBACK_MS = 2000;

export interface RunId {
  workflowId: string;
  runId: string;
}

type HistoryPage = Awaited<ReturnType<Client['workflowService']['getWorkflowExecutionHistory']>>;

/**
 * Follows the history of one run while this worker has activities of it, and tells an activity to
 * send a heartbeat when Temporal's answer may be a cancellation. Reading a history is not an Action.
 */
export class RunFollower {
  /** Each function sends a heartbeat, for the activity whose id it maps to. */
  readonly #listeners = new Map<() => void, string>();
  /** The ids of the activities, by the id of the event that scheduled them. */
  readonly #scheduled = new Map<string, string>();
  readonly #cancelled = new Set<string>();
  readonly #temporal: Client;
  readonly #run: RunId;
  #nextPageToken?: Uint8Array;

  constructor(temporal: Client, run: RunId) {
    this.#temporal = temporal;
    this.#run = run;
  }

  /** Returns the function that removes the activity again. */
  add(activityId: string, heartbeat: () => void): () => void {
    this.#listeners.set(heartbeat, activityId);
    if (this.#cancelled.has(activityId)) heartbeat();
    return () => this.#listeners.delete(heartbeat);
  }

  /** Never fails. It calls `onEnd` as soon as it finds no activity left. */
  async follow(signal: AbortSignal, onEnd: () => void): Promise<void> {
    while (this.#listeners.size > 0 && !signal.aborted) {
      const isOpen = await this.#readNextPage(signal).catch(() => false);
      for (const [heartbeat, activityId] of this.#listeners) {
        if (!isOpen || this.#cancelled.has(activityId)) heartbeat();
      }
      if (!isOpen) await sleep(FALLBACK_MS, undefined, { signal }).catch(() => undefined);
    }
    onEnd();
  }

  /** Waits for new events. Returns whether the run is still open. */
  async #readNextPage(signal: AbortSignal): Promise<boolean> {
    const temporal = this.#temporal;
    const fetchPage = (): Promise<HistoryPage> =>
      temporal.workflowService.getWorkflowExecutionHistory({
        namespace: temporal.options.namespace,
        execution: this.#run,
        nextPageToken: this.#nextPageToken,
        waitNewEvent: true,
        skipArchival: true,
      });
    const page = await longPoll(temporal, fetchPage, { signal, timeoutMs: LONG_POLL_DEADLINE_MS });
    this.#note(page);
    if (page.nextPageToken.length === 0) return false;
    this.#nextPageToken = page.nextPageToken;
    return true;
  }

  #note({ history }: HistoryPage): void {
    for (const event of history?.events ?? []) {
      const scheduledId = event.activityTaskScheduledEventAttributes?.activityId;
      if (scheduledId) this.#scheduled.set(String(event.eventId), scheduledId);
      const request = event.activityTaskCancelRequestedEventAttributes;
      const cancelledId = request && this.#scheduled.get(String(request.scheduledEventId));
      if (cancelledId) this.#cancelled.add(cancelledId);
    }
  }
}
