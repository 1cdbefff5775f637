// Runs inside each workflow under test. It gives the workflow a clock that the test can move
// forward, shortens retries, and sends every activity to the test's fakes.
import {
  CancellationScope,
  defineQuery,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';

const MAX_ATTEMPTS = 5;

export function interceptors() {
  const clock = new Clock();
  const memo = () => ({ ...workflowInfo().memo, clockOffset: clock.offset });
  const withMemo = (input, next) => next({ ...input, options: { ...input.options, memo: memo() } });
  return {
    inbound: [
      {
        execute(input, next) {
          clock.install(workflowInfo().memo.clockOffset);
          return next(input);
        },
      },
    ],
    outbound: [
      {
        startTimer: (input, next) => clock.runTimer(input, next),
        scheduleActivity: (input, next) => next(toFake(input)),
        scheduleLocalActivity: (input, next) => next(toFake(input)),
        startChildWorkflowExecution: withMemo,
        continueAsNew: withMemo,
      },
    ],
  };
}

function toFake(input) {
  const { activityType: name, args, options } = input;
  const attempts = options.retry?.maximumAttempts;
  const retry = {
    ...options.retry,
    initialInterval: '5ms',
    maximumInterval: '20ms',
    maximumAttempts: Number.isFinite(attempts) ? Math.min(attempts, MAX_ATTEMPTS) : undefined,
  };
  const call = { testId: workflowInfo().memo.testId, name, summary: options.summary };
  return { ...input, args: [call, ...args], options: { ...options, retry } };
}

/** The real time plus an offset. */
class Clock {
  offset = 0;
  timers = new Set();

  install(offset) {
    this.offset = offset;
    const WorkflowDate = Date;
    const now = () => WorkflowDate.now() + this.offset;
    function ShiftedDate(...args) {
      return args.length > 0 ? new WorkflowDate(...args) : new WorkflowDate(now());
    }
    globalThis.Date = Object.assign(ShiftedDate, WorkflowDate, { now });
    ShiftedDate.prototype = WorkflowDate.prototype;
    setHandler(defineSignal('setClockOffset'), (next) => this.moveTo(next));
    setHandler(defineQuery('timers'), () =>
      [...this.timers].map(({ dueAt, summary }) => ({ dueAt, summary })),
    );
  }

  moveTo(offset) {
    this.offset = offset;
    for (const timer of this.timers) {
      if (timer.dueAt > Date.now()) continue;
      timer.isSkipped = true;
      timer.scope.cancel();
    }
  }

  /** Starts the real timer, and ends it early if the clock is moved past it. */
  async runTimer(input, next) {
    const timer = {
      dueAt: Date.now() + input.durationMs,
      summary: input.options?.summary,
      scope: new CancellationScope(),
      isSkipped: false,
    };
    this.timers.add(timer);
    try {
      await timer.scope.run(() => next(input));
    } catch (error) {
      if (!timer.isSkipped) throw error;
    } finally {
      this.timers.delete(timer);
    }
  }
}
