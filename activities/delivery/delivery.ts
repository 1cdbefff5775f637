import type { ReleasedRef } from '../../src/api/delivery.ts';
import { timestamp } from '../../src/api/status.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import { countOf, formatList, truncate } from '../../src/common/text.ts';
import { isApplication, type Deliverable } from '../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../src/delivery/content/render.ts';
import { runsIn, storedRuns } from '../../src/delivery/health/runs.ts';
import { inventoryBefore } from '../../src/delivery/status/delivery-status.ts';
import { OBJECTS_RECORDED } from '../../src/delivery/status/released.ts';
import { unseen } from '../../src/delivery/sync/copies.ts';
import { KEPT, type Verdict, type Verdicts } from '../../src/delivery/sync/delivery-plan.ts';
import { withKnownContent } from '../../src/delivery/sync/known-content.ts';
import { retryOnConflict, UnreachableError } from '../../src/kube/errors.ts';
import { refIdOf } from '../../src/kube/refs.ts';
import { lifecycles } from '../../src/lifecycle-registry.ts';
import { statusWithReport } from '../../src/runtime/status.ts';
import type { DeliveryKind, Precondition } from '../../temporal/contract.ts';
import { cancellation } from '../runtime/boundary.ts';
import { recordEvent } from '../runtime/events.ts';
import { appliedDigest, deliverCopy, nameOf, runsAfter, type Finding, type Work } from './copy.ts';
import { lifecycleOf, standingWithFleet } from './deliverable.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { jobFor, type Job } from './job.ts';
import { wakeSuccessor } from './other-owners.ts';
import { Pruning, sparedBy, type Removal } from './pruning.ts';
import { NotYet } from './refusals.ts';
import { recordRemovals } from './removal-events.ts';

const FIRST_TRY_MS = 2000;
/** For this long after it fails to answer, a member is left out of first tries. */
const SUSPICION_MS = 15_000;
/** The characters of all messages of one answer, and its released objects. */
const MESSAGE_BUDGET = 200_000;
const RELEASED_BUDGET = 2000;
const SUSPECT: Verdict = {
  outcome: 'Retrying',
  reason: 'Unreachable',
  message: 'The cluster did not answer a moment ago',
};
/** What a member says that is worth more in status than that it once did not answer. */
const TELLING_REASONS = ['KindNotServed', 'NotOwned', 'Terminating'];

export function deliveryActivities(dependencies: DeliveryDependencies) {
  const unansweredAt = new Map<string, number>();

  /** What it removes is added to `removed`, for the caller to record. */
  async function attempt(
    job: Job,
    name: string,
    signal: AbortSignal,
    removed: Map<string, Removal[]>,
  ): Promise<Verdict> {
    const work: Work = { findings: [], removals: [] };
    const { findings, removals } = work;
    removed.set(name, removals);
    const verdict = await carryOut(job, name, signal, work).catch(verdictOn);
    if (verdict.reason === SUSPECT.reason) unansweredAt.set(name, Date.now());
    else unansweredAt.delete(name);
    const repaired = findings.filter(({ drift }) => drift === 'repaired').map(nameOf);
    if (repaired.length > 0) {
      const message = `${formatList(repaired)} was changed or deleted on ${name}, and has been put back`;
      await recordEvent(dependencies.hub, job.object, {
        type: 'Warning',
        reason: 'DriftRepaired',
        message,
      });
    }
    return withCopy(withReleased(verdict, removals), job, name, findings);
  }

  /** Runs `attempts`, and records what they removed, however they end. */
  async function recording<T>(
    job: Job,
    attempts: (removed: Map<string, Removal[]>) => Promise<T>[],
  ): Promise<T[]> {
    const removed = new Map<string, Removal[]>();
    const running = attempts(removed);
    // No write may still be under way when the activity ends.
    await Promise.allSettled(running);
    await recordRemovals(dependencies.hub, job.object, removed);
    const successors = [...removed.values()]
      .flat()
      .flatMap(({ fate }) => (fate.action === 'handOver' ? [fate.to] : []));
    for (const id of new Set(successors)) await wakeSuccessor(dependencies.hub, id);
    return Promise.all(running);
  }

  return {
    /** A quick first try on `only` these clusters, or on all, at once. What comes back as Retrying is the caller's to retry. */
    async syncMembers(
      precondition: Precondition<DeliveryKind>,
      only?: string[],
    ): Promise<Verdicts> {
      const job = await prepare(dependencies, precondition, only);
      const deadline = AbortSignal.timeout(FIRST_TRY_MS);
      const firstTry = async (name: string, removed: Map<string, Removal[]>): Promise<Verdict> => {
        const isSuspect =
          Date.now() - (unansweredAt.get(name) ?? 0) < SUSPICION_MS &&
          job.plan.get(name)?.action !== 'none';
        return isSuspect ? withCopy(SUSPECT, job, name) : attempt(job, name, deadline, removed);
      };
      const verdicts = await recording(job, (removed) =>
        [...job.plan.keys()].map(
          async (name) => [name, fitted(await firstTry(name, removed), job.plan.size)] as const,
        ),
      );
      return Object.fromEntries(verdicts);
    },

    /**
     * A patient try on one cluster. It fails when another try may help, so that Temporal retries,
     * unless it has a better reason to report than `reported`.
     */
    async syncMember(
      precondition: Precondition<DeliveryKind>,
      name: string,
      reported?: string,
    ): Promise<Verdict> {
      const job = await prepare(dependencies, precondition, [name]);
      const [verdict = SUSPECT] = await recording(job, (removed) => [
        attempt(job, name, cancellation(), removed),
      ]);
      const isNews = reported === SUSPECT.reason && TELLING_REASONS.includes(verdict.reason);
      if (verdict.outcome === 'Retrying' && !isNews) throw new Error(verdict.message);
      return verdict;
    },
  };
}

/** Plans from live objects, and records what is about to be delivered before any of it is. */
const prepare = (
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  only?: string[],
): Promise<Job> =>
  retryOnConflict(async () => {
    const { object: stored, fleet } = await standingWithFleet(dependencies, precondition);
    const known = stored.metadata.deletionTimestamp
      ? stored.status
      : withKnownContent(stored, Date.now());
    const object = { ...stored, status: known } as Deliverable;
    const whole = await jobFor(dependencies, precondition, object, fleet);
    const job = {
      ...whole,
      plan: new Map([...whole.plan].filter(([name]) => only?.includes(name) ?? true)),
    };
    const receivers = [...job.plan].flatMap(([name, { action }]) =>
      action === 'deliver' ? [name] : [],
    );
    const variants = new Set(receivers.map((name) => job.assignmentOf(name).objects));
    const inventory = inventoryBefore(
      { objects: [...variants].flat(2).map(refOf), clusters: receivers },
      object.status?.inventory,
    );
    if (inventory || known !== stored.status) {
      const message = `Delivering to ${countOf(receivers.length, 'cluster')}`;
      const status =
        !inventory || object.status?.observedInputs === precondition.inputsDigest
          ? object.status
          : statusWithReport(
              lifecycles[precondition.kind],
              object,
              { state: 'Progressing', reason: 'Delivering', message },
              precondition,
            );
      await dependencies.hub.replace(
        lifecycleOf(precondition).kind,
        { ...object, status: { ...status, ...(inventory && { inventory }) } } as Deliverable,
        'status',
      );
    }
    // Asked now, so that a slow hub does not use up the members' time.
    if (mayRemove(job)) await job.successors();
    return job;
  });

function mayRemove({ plan, delivered, assignmentOf }: Job): boolean {
  const steps = [...plan];
  if (steps.some(([, { action }]) => action === 'remove')) return true;
  const variants = new Set(
    steps.flatMap(([name, { action }]) =>
      action === 'deliver' ? [assignmentOf(name).objects] : [],
    ),
  );
  return [...variants].some((objects) => {
    const wanted = new Set(objects.flat().map((object) => refIdOf(refOf(object))));
    return delivered.some((ref) => !wanted.has(refIdOf(ref)));
  });
}

async function carryOut(job: Job, name: string, signal: AbortSignal, work: Work): Promise<Verdict> {
  const step = job.plan.get(name);
  if (!step) throw new Superseded();
  if (step.action === 'none') return step.verdict;
  const visit = await job.visit(name, signal);
  if (step.action === 'deliver') return deliverCopy(job, visit, job.assignmentOf(name), work);
  await new Pruning(job, visit, sparedBy(step, job)).run(work.removals);
  return step.verdict;
}

function withReleased(verdict: Verdict, removals: readonly Removal[]): Verdict {
  const released = removals.toReversed().flatMap(({ ref, fate }): ReleasedRef[] => {
    if (fate.action === 'delete') return [];
    return [fate.action === 'handOver' ? { ...ref, handedTo: fate.to } : ref];
  });
  if (released.length === 0) return verdict;
  return {
    ...verdict,
    ...(verdict.outcome === 'Removed' && {
      reason: KEPT,
      message: `Left in place: ${formatList(released.map(describeRef))}`,
    }),
    released: released.slice(0, OBJECTS_RECORDED),
  };
}

/** Cuts a verdict down, so that those of `clusters` clusters together fit in a Temporal payload. */
function fitted(verdict: Verdict, clusters: number): Verdict {
  return {
    ...verdict,
    message: truncate(verdict.message, Math.min(1000, Math.floor(MESSAGE_BUDGET / clusters))),
    released: verdict.released?.slice(0, Math.ceil(RELEASED_BUDGET / clusters)),
  };
}

/** Carries the record of a target forward when its delivery did not run to the end. */
function withCopy(verdict: Verdict, job: Job, name: string, findings: Finding[] = []): Verdict {
  // A cluster that keeps its copies for now keeps their record, or its Jobs would run again.
  if (verdict.copy || !(job.targets.has(name) || verdict.outcome === 'Stranded')) return verdict;
  const action = job.plan.get(name)?.action;
  const assignment = job.assignmentOf(name);
  const { copy } = assignment;
  // It is barred from holding the objects, so nothing is left to know of them.
  if (verdict.isClean || action === 'remove' || action === 'removeSecrets') {
    return { ...verdict, copy: { revision: copy.revision } };
  }
  const mayBeHalfWritten =
    action === 'deliver' && copy.applied !== appliedDigest(job.object, assignment);
  const runs = storedRuns(
    new Map([...runsIn(copy.runs), ...runsAfter(job.object, findings)]),
    new Map(),
  );
  return {
    ...verdict,
    copy: unseen(
      { ...copy, runs, applied: mayBeHalfWritten ? undefined : copy.applied },
      verdict,
      timestamp(new Date()),
    ),
    isTraitFault: (isApplication(job.object) && findings.length > 0) || undefined,
  };
}

function verdictOn(error: unknown): Verdict {
  if (error instanceof Superseded) throw error;
  const message = truncate(messageOf(error), 1000);
  if (error instanceof Stalled) return { outcome: 'Refused', reason: error.reason, message };
  if (error instanceof NotYet) return { outcome: 'Retrying', reason: error.reason, message };
  return {
    outcome: 'Retrying',
    reason: error instanceof UnreachableError ? SUSPECT.reason : 'MemberError',
    message,
  };
}
