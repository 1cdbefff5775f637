import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { DetailsOf, InputsOf } from '../../activities/lifecycle-registry.ts';
import type { LifecycleActivities } from '../../activities/runtime/lifecycle.ts';
import { annotations } from '../../src/api/names.ts';
import { isUnderway, type Report } from '../../src/api/status.ts';
import type { Observation } from '../../src/runtime/observation.ts';
import {
  BOOKKEEPING,
  LOOK_AGAIN,
  LOOK_AT_MEMBERS,
  type LifecycleKind,
  type Precondition,
  type Subject,
} from '../../temporal/contract.ts';
import { localProxy } from './activity-proxies.ts';
import { isSuperseded, stalledFailure, stalledBy } from './failures.ts';

const localActivity = localProxy<LifecycleActivities>;

/** One attempt to make the world match one set of inputs. */
export interface Pass<Kind extends LifecycleKind> {
  precondition: Precondition<Kind>;
  inputs: InputsOf<Kind>;
  /** The members where the monitor has seen a change. Any that the pass leaves here start another. */
  changedMembers: Set<string>;
  /** Says in status what is happening now. */
  progress(reason: string, message: string, details?: DetailsOf<Kind>): Promise<void>;
  /** The same for any state. */
  report(report: Report<DetailsOf<Kind>>): Promise<void>;
}

/** Clean-up is over, and the object may go. */
export interface Finished {
  state: 'Finished';
  leftBehind?: string;
}

export const FINISHED: Finished = { state: 'Finished' };

/** The pass ends without a report, and another begins at once from the current inputs. */
export interface StartOver {
  state: 'StartOver';
}

export const START_OVER: StartOver = { state: 'StartOver' };

/**
 * What differs between kinds. A report that is still underway keeps the run open until the inputs
 * change. Either function is cancelled, and started anew, if they change while it runs.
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

/** Looks after one object until it has settled and no signal is unread. */
export async function runLifecycle<Kind extends LifecycleKind>(
  subject: Subject<Kind>,
  steps: Steps<Kind>,
): Promise<void> {
  const inbox = new Inbox(subject);
  let outcome: Exclude<Outcome, StartOver> | undefined;
  do {
    if (workflowInfo().continueAsNewSuggested) await continueAsNew(subject);
    inbox.changedMembers.clear();
    const seen = await inbox.read();
    outcome = seen ? await runPass(subject, seen, steps, inbox) : FINISHED;
    if (outcome && outcome.state !== 'Finished' && (await keepsWaiting(outcome, inbox))) {
      outcome = undefined;
    }
    // Nothing may be awaited after this check, or a signal could arrive unseen.
  } while (!outcome || inbox.hasNews);
  if (outcome.state === 'Stalled') throw stalledFailure(outcome.reason, outcome.message);
}

/** True if there was something to wait for, and it is now time for another pass. */
async function keepsWaiting({ state, reviewAt }: Report<unknown>, inbox: Inbox): Promise<boolean> {
  if (reviewAt === undefined && !isUnderway(state)) return false;
  if (reviewAt === undefined) await condition(() => inbox.hasNews);
  else if (!inbox.hasNews) {
    await condition(() => inbox.hasNews, Math.max(reviewAt - Date.now(), 1), {
      summary: `Wait for news, or until ${new Date(reviewAt).toISOString()}`,
    });
  }
  return true;
}

class Inbox {
  hasUnread = false;
  readonly changedMembers = new Set<string>();
  readonly #subject: Subject;

  constructor(subject: Subject) {
    this.#subject = subject;
    setHandler(defineSignal(LOOK_AGAIN), () => void (this.hasUnread = true));
    setHandler(defineSignal<[string[]]>(LOOK_AT_MEMBERS), (members) => {
      for (const member of members) this.changedMembers.add(member);
    });
  }

  get hasNews(): boolean {
    return this.hasUnread || this.changedMembers.size > 0;
  }

  read(): Promise<Observation<unknown> | undefined> {
    this.hasUnread = false;
    return localActivity(BOOKKEEPING.read + this.#subject.kind).observe(this.#subject);
  }
}

/** Undefined if the object changed under it, in which case it is to be read again. */
async function runPass<Kind extends LifecycleKind>(
  subject: Subject<Kind>,
  seen: Observation<unknown>,
  steps: Steps<Kind>,
  inbox: Inbox,
): Promise<Exclude<Outcome, StartOver> | undefined> {
  const precondition = { ...subject, revision: seen.revision, inputsDigest: seen.inputsDigest };
  const report = (said: Report<unknown>): Promise<void> => {
    // As code, since the UI reads Markdown and a message may quote anyone.
    setCurrentDetails(`**${said.state}:** \`${said.message.replaceAll(/[\s`]+/g, ' ')}\``);
    return localActivity(BOOKKEEPING.report + said.message).report(precondition, said);
  };
  const pass: Pass<Kind> = {
    precondition,
    inputs: seen.inputs as InputsOf<Kind>,
    changedMembers: inbox.changedMembers,
    report,
    progress: (reason, message, details) =>
      report({ state: seen.deleting ? 'Deleting' : 'Progressing', reason, message, details }),
  };
  const work = (): Promise<Outcome> => {
    if (seen.awaitingRestore) return Promise.resolve(seen.awaitingRestore);
    if (seen.paused) {
      const paused = { ...PAUSED, message: seen.pauseReason ?? PAUSED.message };
      return steps.whilePaused?.(pass).then((over) => over ?? paused) ?? Promise.resolve(paused);
    }
    return (seen.deleting ? steps.finalize(pass) : steps.converge(pass)).catch(stalledBy);
  };

  try {
    const outcome = await whileInputsHold(work, precondition, inbox);
    if (outcome?.state === 'StartOver') return undefined;
    if (outcome?.state === 'Finished') {
      await localActivity('Let the deletion finish').release(precondition, outcome.leftBehind);
    } else if (outcome) {
      await report(outcome);
    }
    return outcome;
  } catch (error) {
    if (!isSuperseded(error)) throw error;
    return undefined;
  }
}

/** The result of `work`, or undefined if the inputs changed first and it was cancelled. */
async function whileInputsHold(
  work: () => Promise<Outcome>,
  precondition: Precondition,
  inbox: Inbox,
): Promise<Outcome | undefined> {
  const scope = new CancellationScope();
  const result = scope.run(work);
  let isOver = false;
  const end = (): void => void (isOver = true);
  result.then(end, end);
  for (;;) {
    await condition(() => isOver || inbox.hasUnread);
    if (isOver) return result;
    if ((await inbox.read())?.inputsDigest === precondition.inputsDigest) continue;
    scope.cancel();
    // Waiting for the old work to stop keeps it from making what the new work is about to remove.
    await result.catch((error: unknown) => {
      if (!isCancellation(error)) throw error;
    });
    return undefined;
  }
}
