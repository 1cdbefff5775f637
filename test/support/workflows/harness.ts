/**
 * Runs the real workflows on a real Temporal server, against fake activities.
 *
 *     const run = await startLifecycle(
 *       { kind: 'Cluster', name: 'east' },
 *       {
 *         inputs: { state: 'Pending' },              // or a function, called at each read
 *         activities: {                              // by name, for all three proxies
 *           checkCredentials: () => {},
 *           labelCluster: failTimes(2),              // fails twice, then succeeds
 *           prepareCluster: stallWith('Forbidden'),  // fails for good
 *           answerNonces: untilCancelled,
 *         },
 *       },                                           // also: deleting, paused, observation, workflowType
 *     );
 *     await run.untilReport({ reason: 'AwaitingApproval' });
 *     await run.update({ inputs: { state: 'Approved' } });   // or { deleting: true }, { paused: true }
 *     expect(await run.untilEnded()).toEqual({ status: 'Completed' });
 *     expect(run.steps).toEqual(['checkCredentials', 'checkCredentials']);
 *
 * - `prepareAndObserve`, `report` and `removeFinalizer` have defaults. Any other activity without a fake fails the test.
 * - Fakes throw what real activities throw: `Stalled`, `Superseded`, or any other error to be
 *   retried. Assign to `run.activities` to change a fake later.
 * - Retries take milliseconds, and an activity with a limit on its attempts gets at most five.
 * - Timers keep their real length, so none fires by surprise. `run.skipToNextTimer()` and
 *   `run.advance('10m')` move the workflow's clock, `Date.now()` included. Fakes read it with `run.now()`.
 * - `startWorkflow(type, args, { activities })` runs a workflow that is not a lifecycle. Workflows
 *   that exist only for a test go in test/workflows, in files named `*.workflow.ts`.
 * - A run is terminated when its test ends. Start it inside the test, and do not use `test.concurrent`.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { WorkflowFailedError } from '@temporalio/client';
import { msToNumber } from '@temporalio/common';
import { expect, onTestFinished } from 'vitest';
import { digest } from '../../../src/common/digest.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { ignoreMissing } from '../../../temporal/connection.ts';
import {
  LOOK_AGAIN,
  LOOK_AT_MEMBERS,
  workflowIdOf,
  workflowTypes,
} from '../../../temporal/contract.ts';
import { handlers, queues, temporal } from './workers.ts';

export { temporal };

/** Only a guard against hangs. */
const WAIT_LIMIT_MS = 30_000;
const BOOKKEEPING = ['prepareAndObserve', 'report', 'removeFinalizer'];

/** Starts the workflow of `subject`, as the watcher would. */
export async function startLifecycle(subject, options = {}) {
  const run = new LifecycleRun(subject, options);
  await run.wake();
  return run;
}

/** Starts any other workflow. Further options go to Temporal's `start`. */
export async function startWorkflow(type, args = [], { activities, ...options } = {}) {
  const run = new Run(options.workflowId ?? `${type}/${randomUUID()}`, activities);
  await temporal.workflow.start(type, { ...run.startOptions, args, ...options });
  return run;
}

/** A fake that fails for good. */
export const stallWith =
  (reason, message = `stalled with ${reason}`) =>
  () => {
    throw new Stalled(reason, message);
  };

/** A fake that fails `times` times with an error that is retried, and then calls `then`. */
export function failTimes(times, then = () => {}, message = 'connection refused') {
  let failures = 0;
  return (...args) => {
    if (failures++ < times) throw new Error(message);
    return then(...args);
  };
}

/** A fake that fails until its attempts are used up. */
export const failAlways = (message) => failTimes(Infinity, undefined, message);

/** A fake that ends only when the workflow cancels it. */
export const untilCancelled = () => Context.current().cancelled;

class Run {
  /** Each attempt of each activity, in order: `{ name, args, summary, proxy, attempt, workflowId, outcome }`. */
  calls = [];
  #testId = randomUUID();
  #clockOffset = 0;
  #missingFake;

  constructor(workflowId, activities = {}) {
    this.workflowId = workflowId;
    this.handle = temporal.workflow.getHandle(workflowId);
    this.activities = { ...activities };
    handlers.set(this.#testId, (call) => this.#answer(call));
    onTestFinished(() => this.#stop());
  }

  get startOptions() {
    return {
      workflowId: this.workflowId,
      taskQueue: queues.lifecycles,
      memo: { testId: this.#testId, clockOffset: this.#clockOffset },
    };
  }

  /** The names of the activities that were called, without retries and without the three defaults. */
  get steps() {
    return this.#firstAttempts.map(({ name }) => name);
  }

  /** The same steps, as an operator reads them. */
  get summaries() {
    return this.#firstAttempts.map(({ summary }) => summary);
  }

  get #firstAttempts() {
    return this.calls.filter(({ name, attempt }) => attempt === 1 && !BOOKKEEPING.includes(name));
  }

  callsTo(name) {
    return this.calls.filter((call) => call.name === name);
  }

  /** Repeats `check` until it stops throwing, and returns its result. */
  async until(check) {
    const deadline = Date.now() + WAIT_LIMIT_MS;
    for (let round = 1; ; round++) {
      if (this.#missingFake) throw this.#missingFake;
      // A workflow that has crashed will never pass the check, and its error says more.
      if (round % 100 === 0) await this.#fetchEnding();
      try {
        return await check();
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
      await sleep(5);
    }
  }

  /** Waits until the activity has been called `times` times, and returns that call. */
  untilCalled(name, times = 1) {
    return this.until(() => {
      expect(this.callsTo(name).length, `calls to ${name}`).toBeGreaterThanOrEqual(times);
      return this.callsTo(name)[times - 1];
    });
  }

  /** Resolves to `{ status: 'Completed', result }` or `{ status: 'Failed', reason, message }`. */
  async untilEnded() {
    let hasEnded = false;
    const markEnded = () => (hasEnded = true);
    this.handle.result().then(markEnded, markEnded);
    await this.until(() =>
      expect(hasEnded, `the run has ended, after ${this.steps.join(', ')}`).toBe(true),
    );
    return this.#fetchEnding();
  }

  async isRunning() {
    return (await this.handle.describe()).status.name === 'RUNNING';
  }

  /** The time on the workflow's clock. */
  now() {
    return Date.now() + this.#clockOffset;
  }

  /** Moves the clock forward by milliseconds or by a text such as '10m', and fires the timers that are then due. */
  async advance(duration) {
    this.#clockOffset += msToNumber(duration);
    await this.handle.signal('setClockOffset', this.#clockOffset).catch(ignoreMissing);
  }

  /** Waits until the workflow has a timer, and returns the one that is due first: `{ dueAt, summary }`. */
  untilTimer() {
    return this.until(async () => {
      const timers = await this.handle.query('timers');
      expect(timers, 'the timers of the workflow').not.toEqual([]);
      return timers.toSorted((a, b) => a.dueAt - b.dueAt)[0];
    });
  }

  /** Waits until the workflow has a timer, moves the clock to it, and returns it. */
  async skipToNextTimer() {
    const timer = await this.untilTimer();
    await this.advance(Math.max(timer.dueAt - this.now(), 0) + 1);
    return timer;
  }

  /** Makes Temporal suggest a new run, which it does once the history exceeds 4 MiB. */
  async fillHistory() {
    for (let count = 0; count < 9; count++) {
      await this.handle.signal('padding', 'x'.repeat(500_000));
    }
    // Signals that arrive during a workflow task are buffered, and do not count until they are in the history.
    await this.until(async () => {
      expect((await this.handle.describe()).historySize).toBeGreaterThan(4 * 1024 * 1024);
    });
  }

  async #answer(call) {
    const context = Context.current();
    const { attempt, workflowExecution } = context.info;
    const record = { ...call, attempt, workflowId: workflowExecution.workflowId };
    this.calls.push(Object.assign(record, { outcome: 'running' }));
    const fake = this.activities[call.name];
    if (!fake) {
      this.#missingFake ??= new Error(`the workflow called ${call.name}, which has no fake`);
      throw new Stalled('MissingFake', this.#missingFake.message);
    }
    try {
      const result = await fake(...call.args);
      record.outcome = 'done';
      return result;
    } catch (error) {
      record.outcome = context.cancellationSignal.aborted ? 'cancelled' : 'failed';
      throw error;
    }
  }

  /** Undefined while the run is open. Throws if the workflow has crashed. */
  async #fetchEnding() {
    if (await this.isRunning()) return undefined;
    try {
      return { status: 'Completed', result: await this.handle.result() };
    } catch (error) {
      if (!(error instanceof WorkflowFailedError)) throw error;
      let { cause } = error;
      while (cause.cause) cause = cause.cause;
      // A stall carries no stack, and its type is a reason. A crash has the name of an error class.
      if (!cause.type || (cause.type.endsWith('Error') && cause.stack)) {
        throw new Error(`the workflow crashed: ${cause.message}`, { cause });
      }
      return { status: 'Failed', reason: cause.type, message: cause.message };
    }
  }

  async #stop() {
    const workflowIds = new Set([this.workflowId, ...this.calls.map((call) => call.workflowId)]);
    for (const workflowId of workflowIds) {
      await temporal.workflow.getHandle(workflowId).terminate().catch(ignoreMissing);
    }
    handlers.delete(this.#testId);
    if (this.#missingFake) throw this.#missingFake;
  }
}

class LifecycleRun extends Run {
  /** What the workflow has reported, in order. */
  reports = [];
  /** `{ leftBehind }`, once the workflow has let the deletion finish. */
  released;
  #reportsRead = 0;

  constructor(subject, { activities, workflowType = workflowTypes[subject.kind], ...object }) {
    super(workflowIdOf(subject));
    this.subject = subject;
    this.workflowType = workflowType;
    /** What `prepareAndObserve` reads. A fake may change it, as a real step changes the hub. */
    this.object = { inputs: {}, generation: 1, deleting: false, paused: false, ...object };
    this.activities = {
      prepareAndObserve: () => this.#observe(),
      report: (precondition, report) => {
        this.#checkPrecondition(precondition);
        this.reports.push(report);
      },
      removeFinalizer: (precondition, leftBehind) => {
        this.#checkPrecondition(precondition);
        this.released = { leftBehind };
        this.object.gone = true;
      },
      ...activities,
    };
  }

  get reasons() {
    return this.reports.map(({ reason }) => reason);
  }

  get lastReport() {
    return this.reports.at(-1);
  }

  /**
   * Changes the object and wakes the workflow. `change` may hold `inputs`, `generation`, `deleting`,
   * `paused`, `gone`, and `observation` for further fields of what `prepareAndObserve` returns.
   */
  update(change) {
    Object.assign(this.object, change);
    return this.wake();
  }

  /** Like `update`, for some fields of the inputs. */
  patchInputs(fields) {
    return this.update({ inputs: { ...this.object.inputs, ...fields } });
  }

  /** Signals the workflow, and starts a new run if the last has ended. With `members`, it signals as a monitor does. */
  async wake(members) {
    await temporal.workflow.signalWithStart(this.workflowType, {
      ...this.startOptions,
      args: [this.subject],
      signal: members ? LOOK_AT_MEMBERS : LOOK_AGAIN,
      signalArgs: members ? [members] : [],
    });
  }

  /** Waits for a report that contains `expected` and is later than the last one that this returned. */
  untilReport(expected) {
    return this.until(() => {
      const unread = this.reports.slice(this.#reportsRead);
      const index = unread.findIndex((report) => contains(report, expected));
      if (index < 0) {
        expect(unread.at(-1), `the last of the reports ${this.reasons.join(', ')}`).toMatchObject(
          expected,
        );
      }
      this.#reportsRead += index + 1;
      return unread[index];
    });
  }

  get #requestDigest() {
    const { generation, deleting, paused } = this.object;
    return digest([generation, deleting, paused]);
  }

  #observe() {
    const { deleting, paused, gone, observation } = this.object;
    if (gone) return undefined;
    const { inputs: given } = this.object;
    const inputs = typeof given === 'function' ? given() : given;
    const requestDigest = this.#requestDigest;
    const inputsDigest = digest([requestDigest, inputs, observation]);
    return { requestDigest, inputsDigest, deleting, paused, inputs, ...observation };
  }

  #checkPrecondition({ requestDigest }) {
    if (this.object.gone || requestDigest !== this.#requestDigest) throw new Superseded();
  }
}

function contains(actual, expected) {
  try {
    expect(actual).toMatchObject(expected);
    return true;
  } catch {
    return false;
  }
}
