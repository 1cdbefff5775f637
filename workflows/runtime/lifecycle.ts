import {
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  setCurrentDetails,
  workflowInfo,
} from '@temporalio/workflow';
import type { DetailsOf, InputsOf } from '../../activities/lifecycle-registry.ts';
import type { LifecycleActivities } from '../../activities/runtime/lifecycle.ts';
import { annotations } from '../../src/api/names.ts';
import { isUnderway, type Report } from '../../src/api/status.ts';
import type { Observation } from '../../src/runtime/observation.ts';
import { type LifecycleKind, type Precondition, type Subject } from '../../temporal/contract.ts';
import { localProxy } from './activity-proxies.ts';
import {
  isStepFailure,
  isSuperseded,
  keepsFailing,
  stalledFailure,
  toStalledReport,
} from './failures.ts';
import { Inbox } from './inbox.ts';
import { VisibleRetries } from './visible-retries.ts';

const localActivity = localProxy<LifecycleActivities>;

/** One attempt to make the world match one set of inputs. A run makes one pass after another. */
export interface Pass<Kind extends LifecycleKind> {
  precondition: Precondition<Kind>;
  inputs: InputsOf<Kind>;
  /** The members where a monitor has seen a change. If the pass leaves any here, another pass follows. */
  changedMembers: Set<string>;
  /** The members that may not be as status records them when the pass begins. Undefined if any may not be. */
  suspectMembers: string[] | undefined;
  /** Whether someone has reset this run in Temporal, which asks for a failed step to be tried again. */
  wasReset: boolean;
  /** Reports in status what is happening now. */
  progress(reason: string, message: string, details?: DetailsOf<Kind>): Promise<void>;
  /** Reports any state in status. */
  report(report: Report<DetailsOf<Kind>>): Promise<void>;
}

/** Clean-up is over, and the finalizer can be removed. */
export interface Finished {
  state: 'Finished';
  /** What the clean-up had to leave. It is recorded in an Event. */
  leftBehind?: string;
}

export const FINISHED: Finished = { state: 'Finished' };

/** The pass ends without a report, and another begins at once from the current inputs. */
export interface StartOver {
  state: 'StartOver';
}

export const START_OVER: StartOver = { state: 'StartOver' };

export const mustStartOver = (result: object): result is StartOver =>
  'state' in result && result.state === 'StartOver';

/**
 * The part of a lifecycle that differs between kinds. If the inputs change while one of these runs, it
 * is cancelled and a new pass starts. If it returns Progressing or Deleting, the run waits for a signal.
 */
export interface Steps<Kind extends LifecycleKind> {
  converge(pass: Pass<Kind>): Promise<Report<DetailsOf<Kind>> | StartOver>;
  finalize(pass: Pass<Kind>): Promise<Report<DetailsOf<Kind>> | Finished | StartOver>;
  /** Bookkeeping that a pause must not hold up. */
  whilePaused?(pass: Pass<Kind>): Promise<StartOver | void>;
}

type Outcome = Report<unknown> | Finished | StartOver;

const PAUSED: Report = {
  state: 'Paused',
  reason: 'Paused',
  message: `Slipway leaves this object alone, even if it is deleted, while ${annotations.paused} is set; run "slipway resume" to go on`,
};

/** Looks after one object until it has settled and every signal has been handled. */
export async function runLifecycle<Kind extends LifecycleKind>(
  subject: Subject<Kind>,
  steps: Steps<Kind>,
): Promise<void> {
  const run = { subject, steps, inbox: new Inbox(), retries: new VisibleRetries() };
  let outcome: Outcome;
  do {
    if (workflowInfo().continueAsNewSuggested) await continueAsNew(subject);
    outcome = await runPass(run).catch((error: unknown) => afterFailedBookkeeping(run, error));
    if (isReport(outcome) && keepsRunOpen(outcome)) {
      await waitForSignalOrWakeTime(outcome, run.inbox);
      outcome = START_OVER;
    }
    // Nothing may be awaited after this check, or a signal could arrive unseen.
  } while (mustStartOver(outcome) || run.inbox.hasSignals);
  if (outcome.state === 'Stalled') throw stalledFailure(outcome.reason, outcome.message);
}

interface Run<Kind extends LifecycleKind> {
  subject: Subject<Kind>;
  steps: Steps<Kind>;
  inbox: Inbox;
  retries: VisibleRetries;
}

const isReport = (outcome: Outcome): outcome is Report<unknown> =>
  outcome.state !== 'Finished' && !mustStartOver(outcome);

const keepsRunOpen = ({ state, wakeAt }: Report<unknown>): boolean =>
  isUnderway(state) || wakeAt !== undefined;

async function waitForSignalOrWakeTime({ wakeAt }: Report<unknown>, inbox: Inbox): Promise<void> {
  if (inbox.hasSignals) return;
  if (wakeAt === undefined) return condition(() => inbox.hasSignals);
  await condition(() => inbox.hasSignals, Math.max(wakeAt - Date.now(), 1), {
    summary: `Wait for a change, or until ${new Date(wakeAt).toISOString()}`,
  });
}

/** Undefined once the object is gone. */
function readObject(subject: Subject, inbox: Inbox): Promise<Observation<unknown> | undefined> {
  inbox.mayHaveNewInputs = false;
  return localActivity(`Read the ${subject.kind}`).prepareAndObserve(subject);
}

/** Reads the object, runs the kind's steps on it, and writes the outcome to status. */
async function runPass<Kind extends LifecycleKind>(run: Run<Kind>): Promise<Outcome> {
  const { subject, inbox, retries } = run;
  retries.beforePass();
  const seen = await readObject(subject, inbox).finally(() => inbox.changedMembers.clear());
  if (!seen) return FINISHED;
  const pass = newPass(run, seen);

  let isFailing = false;
  const work = (): Promise<Outcome> =>
    runSteps(run.steps, pass, seen).catch((error: unknown) => {
      if (isStepFailure(error)) return toStalledReport(error);
      if (!keepsFailing(error)) throw error;
      isFailing = true;
      return retries.afterFailure(error, seen.deleting);
    });
  const outcome = await whileInputsHold(work, run, seen.inputsDigest);

  if (outcome.state === 'Finished') {
    await localActivity('Let the deletion finish').removeFinalizer(
      pass.precondition,
      outcome.leftBehind,
    );
  } else if (isReport(outcome)) {
    await writeReport(pass.precondition, outcome);
    inbox.markReported();
  }
  if (!isFailing) retries.reset();
  return outcome;
}

function newPass<Kind extends LifecycleKind>(
  { subject, inbox }: Run<Kind>,
  { requestDigest, inputsDigest, inputs, deleting }: Observation<unknown>,
): Pass<Kind> {
  const precondition = { ...subject, requestDigest, inputsDigest };
  const { runId, originalExecutionRunId } = workflowInfo();
  const wasReset = runId !== originalExecutionRunId;
  const state = deleting ? 'Deleting' : 'Progressing';
  return {
    precondition,
    inputs: inputs as InputsOf<Kind>,
    changedMembers: inbox.changedMembers,
    suspectMembers: wasReset ? undefined : inbox.unreportedMembers && [...inbox.unreportedMembers],
    wasReset,
    report: (report) => writeReport(precondition, report),
    progress: (reason, message, details) =>
      writeReport(precondition, { state, reason, message, details }),
  };
}

async function runSteps<Kind extends LifecycleKind>(
  steps: Steps<Kind>,
  pass: Pass<Kind>,
  seen: Observation<unknown>,
): Promise<Outcome> {
  if (seen.awaitingRestore) return seen.awaitingRestore;
  if (seen.paused) {
    const startOver = await steps.whilePaused?.(pass);
    return startOver ?? { ...PAUSED, message: seen.pauseReason ?? PAUSED.message };
  }
  return seen.deleting ? steps.finalize(pass) : steps.converge(pass);
}

function writeReport(precondition: Precondition, report: Report<unknown>): Promise<void> {
  // The Temporal UI renders Markdown, and a message may quote a user, so it is shown as code.
  setCurrentDetails(`**${report.state}:** \`${report.message.replaceAll(/[\s`]+/g, ' ')}\``);
  return localActivity(`Report: ${report.message}`).report(precondition, report);
}

/** Runs `work`, but cancels it and starts over if a signal turns out to have brought new inputs. */
async function whileInputsHold<Kind extends LifecycleKind>(
  work: () => Promise<Outcome>,
  { subject, inbox }: Run<Kind>,
  inputsDigest: string,
): Promise<Outcome> {
  const scope = new CancellationScope();
  const result = scope.run(work);
  let isOver = false;
  const markOver = (): void => {
    isOver = true;
  };
  result.then(markOver, markOver);
  for (;;) {
    await condition(() => isOver || inbox.mayHaveNewInputs);
    if (isOver) return result;
    // If this read fails, the next pass fails on the same read and reports it.
    const seen = await readObject(subject, inbox).catch((error: unknown) => {
      if (isCancellation(error)) throw error;
      return undefined;
    });
    if (seen?.inputsDigest === inputsDigest) continue;
    scope.cancel();
    // Waiting for the old work to stop keeps it from making what the new work is about to remove.
    await result.catch((error: unknown) => {
      if (!isCancellation(error)) throw error;
    });
    return START_OVER;
  }
}

/** Handles what `runPass` throws: the object has changed under it, or could not be read or written. */
async function afterFailedBookkeeping<Kind extends LifecycleKind>(
  { subject, retries }: Run<Kind>,
  error: unknown,
): Promise<Outcome> {
  if (isSuperseded(error)) return START_OVER;
  if (!isStepFailure(error) && !keepsFailing(error)) throw error;
  const report = retries.afterFailure(error, false);
  await localActivity(`Report: ${report.message}`).reportFailure(subject, report);
  return report;
}
