import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import { messageOf } from '../../src/common/failures.ts';
import { fetchCurrentBuild } from '../../src/install/build-record.ts';
import { subjectOfWorkflowId } from '../../temporal/contract.ts';
import type { OpenRun } from '../../temporal/open-runs.ts';
import { endRun, listRunsOfOtherBuilds } from '../../temporal/other-builds.ts';
import { wake } from '../../temporal/signals.ts';
import type { ProcessContext } from '../process-context.ts';

const CALLS_IN_FLIGHT = 8;

/**
 * Ends the open runs of other builds, and starts them anew in this one. No worker serves such a run,
 * and while it is open it takes the signals that are meant for its object.
 */
export class Restarter {
  readonly #temporal: Client;
  readonly #context: ProcessContext;
  /** By workflow id. A run stays here until its successor has started, since no list shows it once it has ended. */
  readonly #pending = new Map<string, OpenRun>();

  constructor(temporal: Client, context: ProcessContext) {
    this.#temporal = temporal;
    this.#context = context;
  }

  /** Never fails. What it could not do is done by the next call. */
  async sweep(): Promise<void> {
    const { log, signal } = this.#context;
    await this.#restartAll().catch((error: unknown) => {
      if (signal.aborted) return;
      log.warn(
        { error: messageOf(error) },
        'could not restart the runs of other builds; will try again',
      );
    });
  }

  async #restartAll(): Promise<void> {
    const { hub, build, signal } = this.#context;
    for (const run of await listRunsOfOtherBuilds(this.#temporal, build)) {
      this.#pending.set(run.workflowId, run);
    }
    // Read live: a watcher that has not heard of its successor yet must not end the successor's runs.
    if (this.#pending.size === 0 || (await fetchCurrentBuild(hub.until(signal))) !== build) return;
    const runs = [...this.#pending.values()];
    // Children go first, so that a new parent does not find their ids taken.
    for (const isChild of [true, false]) {
      await pLimit(CALLS_IN_FLIGHT).map(
        runs.filter((run) => run.isChild === isChild),
        (run) => this.#restart(run),
      );
    }
  }

  async #restart(run: OpenRun): Promise<void> {
    const { build, log, signal } = this.#context;
    const { workflowId } = run;
    signal.throwIfAborted();
    await endRun(this.#temporal, run, build);
    // A machine's run has no subject, and its cluster's run starts it again. If the object is gone, the new run ends at once.
    const subject = subjectOfWorkflowId(workflowId);
    if (subject) await wake(this.#temporal, subject);
    this.#pending.delete(workflowId);
    log.info({ workflowId, build: run.build }, 'ended a run of another build');
  }
}
