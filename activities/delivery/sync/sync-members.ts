import type { ReleasedRef } from '../../../src/api/delivery.ts';
import { timestamp } from '../../../src/api/status.ts';
import { messageOf, Stalled, Superseded } from '../../../src/common/failures.ts';
import { countOf, formatList, truncate } from '../../../src/common/text.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { runsIn, storedRuns } from '../../../src/delivery/health/runs.ts';
import { OBJECTS_RECORDED } from '../../../src/delivery/status/released.ts';
import { inventoryBefore } from '../../../src/delivery/status/summary.ts';
import { unobservedCopy } from '../../../src/delivery/sync/copies.ts';
import { withKnownContent } from '../../../src/delivery/sync/known-content.ts';
import { KEPT, type SyncResult, type SyncResults } from '../../../src/delivery/sync/sync-result.ts';
import { retryOnConflict, UnreachableError } from '../../../src/kube/errors.ts';
import { refIdOf } from '../../../src/kube/refs.ts';
import { statusWithReport } from '../../../src/runtime/status.ts';
import type { DeliveryKind, Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { RetryLater } from '../objects/errors.ts';
import { wakeSuccessor } from '../other-owners.ts';
import { getWithFleetIfCurrent, lifecycleOf } from '../precondition.ts';
import {
  appliedDigest,
  deliverCopy,
  nameOf,
  runsAfter,
  type ObjectResult,
  type SyncLog,
} from './deliver-copy.ts';
import { Pruner, sparedBy, type Removal } from './pruner.ts';
import { recordRemovals } from './removal-events.ts';
import { fetchDeliveryScope, type DeliveryScope } from './scope.ts';

const FIRST_TRY_MS = 2000;
/** For this long after it fails to answer, a member is left out of first tries. */
const SUSPICION_MS = 15_000;
/** The characters of all messages of one answer, and its released objects. */
const MESSAGE_BUDGET = 200_000;
const RELEASED_BUDGET = 2000;
const SUSPECT: SyncResult = {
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
    job: DeliveryScope,
    name: string,
    signal: AbortSignal,
    removed: Map<string, Removal[]>,
  ): Promise<SyncResult> {
    const work: SyncLog = { objects: [], removals: [] };
    const { objects: findings, removals } = work;
    removed.set(name, removals);
    const result = await carryOut(job, name, signal, work).catch(verdictOn);
    if (result.reason === SUSPECT.reason) unansweredAt.set(name, Date.now());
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
    return withCopy(withReleased(result, removals), job, name, findings);
  }

  /** Runs `attempts`, and records what they removed, however they end. */
  async function recording<T>(
    job: DeliveryScope,
    attempts: (removed: Map<string, Removal[]>) => Promise<T>[],
  ): Promise<T[]> {
    const removed = new Map<string, Removal[]>();
    const running = attempts(removed);
    // No write may still be under way when the activity ends.
    await Promise.allSettled(running);
    await recordRemovals(dependencies.hub, job.object, removed);
    const successors = [...removed.values()]
      .flat()
      .flatMap(({ decision: fate }) => (fate.action === 'handOver' ? [fate.to] : []));
    for (const id of new Set(successors)) await wakeSuccessor(dependencies.hub, id);
    return Promise.all(running);
  }

  return {
    /** A quick first try on `only` these clusters, or on all, at once. What comes back as Retrying is the caller's to retry. */
    async syncMembers(
      precondition: Precondition<DeliveryKind>,
      only?: string[],
    ): Promise<SyncResults> {
      const job = await prepare(dependencies, precondition, only);
      const deadline = AbortSignal.timeout(FIRST_TRY_MS);
      const firstTry = async (
        name: string,
        removed: Map<string, Removal[]>,
      ): Promise<SyncResult> => {
        const isSuspect =
          Date.now() - (unansweredAt.get(name) ?? 0) < SUSPICION_MS &&
          job.plan.get(name)?.action !== 'none';
        return isSuspect ? withCopy(SUSPECT, job, name) : attempt(job, name, deadline, removed);
      };
      const results = await recording(job, (removed) =>
        [...job.plan.keys()].map(
          async (name) => [name, fitted(await firstTry(name, removed), job.plan.size)] as const,
        ),
      );
      return Object.fromEntries(results);
    },

    /**
     * A patient try on one cluster. It fails when another try may help, so that Temporal retries,
     * unless it has a better reason to report than `reported`.
     */
    async syncMember(
      precondition: Precondition<DeliveryKind>,
      name: string,
      reported?: string,
    ): Promise<SyncResult> {
      const job = await prepare(dependencies, precondition, [name]);
      const [result = SUSPECT] = await recording(job, (removed) => [
        attempt(job, name, cancellation(), removed),
      ]);
      const isNews = reported === SUSPECT.reason && TELLING_REASONS.includes(result.reason);
      if (result.outcome === 'Retrying' && !isNews) throw new Error(result.message);
      return result;
    },
  };
}

/** Plans from live objects, and records what is about to be delivered before any of it is. */
const prepare = (
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  only?: string[],
): Promise<DeliveryScope> =>
  retryOnConflict(async () => {
    const { object: stored, fleet } = await getWithFleetIfCurrent(dependencies, precondition);
    const known = stored.metadata.deletionTimestamp
      ? stored.status
      : withKnownContent(stored, Date.now());
    const object = { ...stored, status: known } as Deliverable;
    const whole = await fetchDeliveryScope(dependencies, precondition, object, fleet);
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
              lifecycleOf(precondition),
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
    if (mayRemove(job)) await job.fetchOtherWants();
    return job;
  });

function mayRemove({ plan, delivered, assignmentOf }: DeliveryScope): boolean {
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

async function carryOut(
  job: DeliveryScope,
  name: string,
  signal: AbortSignal,
  work: SyncLog,
): Promise<SyncResult> {
  const step = job.plan.get(name);
  if (!step) throw new Superseded();
  if (step.action === 'none') return step.result;
  const visit = await job.connect(name, signal);
  if (step.action === 'deliver') return deliverCopy(job, visit, job.assignmentOf(name), work);
  await new Pruner(job, visit, sparedBy(step, job)).run(work.removals);
  return step.result;
}

function withReleased(result: SyncResult, removals: readonly Removal[]): SyncResult {
  const released = removals.toReversed().flatMap(({ ref, decision: fate }): ReleasedRef[] => {
    if (fate.action === 'delete') return [];
    return [fate.action === 'handOver' ? { ...ref, handedTo: fate.to } : ref];
  });
  if (released.length === 0) return result;
  return {
    ...result,
    ...(result.outcome === 'Removed' && {
      reason: KEPT,
      message: `Left in place: ${formatList(released.map(describeRef))}`,
    }),
    released: released.slice(0, OBJECTS_RECORDED),
  };
}

/** Cuts a result down, so that those of `clusters` clusters together fit in a Temporal payload. */
function fitted(result: SyncResult, clusters: number): SyncResult {
  return {
    ...result,
    message: truncate(result.message, Math.min(1000, Math.floor(MESSAGE_BUDGET / clusters))),
    released: result.released?.slice(0, Math.ceil(RELEASED_BUDGET / clusters)),
  };
}

/** Carries the record of a target forward when its delivery did not run to the end. */
function withCopy(
  result: SyncResult,
  job: DeliveryScope,
  name: string,
  findings: ObjectResult[] = [],
): SyncResult {
  // A cluster that keeps its copies for now keeps their record, or its Jobs would run again.
  if (result.copy || !(job.targets.has(name) || result.outcome === 'Stranded')) return result;
  const action = job.plan.get(name)?.action;
  const assignment = job.assignmentOf(name);
  const { copy } = assignment;
  // It is barred from holding the objects, so nothing is left to know of them.
  if (result.isClean || action === 'remove' || action === 'removeSecrets') {
    return { ...result, copy: { revision: copy.revision } };
  }
  const mayBeHalfWritten =
    action === 'deliver' && copy.applied !== appliedDigest(job.object, assignment);
  const runs = storedRuns(
    new Map([...runsIn(copy.runs), ...runsAfter(job.object, findings)]),
    new Map(),
  );
  return {
    ...result,
    copy: unobservedCopy(
      { ...copy, runs, applied: mayBeHalfWritten ? undefined : copy.applied },
      result,
      timestamp(new Date()),
    ),
    hasTraitFailed: (isApplication(job.object) && findings.length > 0) || undefined,
  };
}

function verdictOn(error: unknown): SyncResult {
  if (error instanceof Superseded) throw error;
  const message = truncate(messageOf(error), 1000);
  if (error instanceof Stalled) return { outcome: 'Refused', reason: error.reason, message };
  if (error instanceof RetryLater) return { outcome: 'Retrying', reason: error.reason, message };
  return {
    outcome: 'Retrying',
    reason: error instanceof UnreachableError ? SUSPECT.reason : 'MemberError',
    message,
  };
}
