import { isApplication, type Deliverable } from '../../src/delivery/content.ts';
import { unseen } from '../../src/domain/copies.ts';
import { REMOVED, type Verdict, type Verdicts } from '../../src/domain/delivery-plan.ts';
import { inventoryBefore } from '../../src/domain/delivery-status.ts';
import { messageOf, Stalled, Superseded } from '../../src/domain/failures.ts';
import { isSecret, refOf } from '../../src/domain/render.ts';
import { runsIn, storedRuns } from '../../src/domain/runs.ts';
import { timestamp } from '../../src/domain/status.ts';
import { count, listed, truncate } from '../../src/domain/text.ts';
import { retryOnConflict, UnreachableError } from '../../src/kube/errors.ts';
import type { DeliveryKind, Ticket } from '../../temporal/contract.ts';
import { cancellation } from '../boundary.ts';
import type { Dependencies } from '../dependencies.ts';
import { lifecycleOf, standingWithFleet } from '../hub/deliverable.ts';
import { recordEvent } from '../hub/events.ts';
import { statusSaying } from '../hub/lifecycle.ts';
import { appliedDigest, deliverCopy, nameOf, runsAfter, type Finding } from './copy.ts';
import { jobFor, type Job } from './job.ts';
import { releaseOwned, removeOwned } from './owned-objects.ts';
import { NotYet } from './refusals.ts';

const FIRST_TRY_MS = 2000;
/** For this long after it fails to answer, a member is left out of first tries. */
const SUSPICION_MS = 15_000;
/** All messages of one answer together, so that it fits in a Temporal payload. */
const MESSAGE_BUDGET = 200_000;
const SUSPECT: Verdict = {
  outcome: 'Retrying',
  reason: 'Unreachable',
  message: 'The cluster did not answer a moment ago',
};
/** What a member says that is worth more in status than that it once did not answer. */
const TELLING_REASONS = ['KindNotServed', 'NotOwned', 'Terminating'];
const KEPT: Verdict = {
  ...REMOVED,
  reason: 'ResourceKept',
  message: 'Resource is kept, and no longer managed',
};

export function deliveryActivities(dependencies: Dependencies) {
  const unansweredAt = new Map<string, number>();

  async function attempt(job: Job, name: string, signal: AbortSignal): Promise<Verdict> {
    const findings: Finding[] = [];
    const verdict = await carryOut(job, name, signal, findings).catch(verdictOn);
    if (verdict.reason === SUSPECT.reason) unansweredAt.set(name, Date.now());
    else unansweredAt.delete(name);
    const repaired = findings.filter(({ drift }) => drift === 'repaired').map(nameOf);
    if (repaired.length > 0) {
      const message = `${listed(repaired)} was changed or deleted on ${name}, and has been put back`;
      await recordEvent(dependencies.hub, job.object, {
        type: 'Warning',
        reason: 'DriftRepaired',
        message,
      });
    }
    return withCopy(verdict, job, name, findings);
  }

  return {
    /** A quick first try on `only` these clusters, or on all, at once. What comes back as Retrying is the caller's to retry. */
    async syncMembers(ticket: Ticket<DeliveryKind>, only?: string[]): Promise<Verdicts> {
      const job = await prepare(dependencies, ticket, only);
      const deadline = AbortSignal.timeout(FIRST_TRY_MS);
      const messageLength = Math.min(1000, Math.floor(MESSAGE_BUDGET / job.plan.size));
      const verdicts = [...job.plan].map(async ([name, step]): Promise<[string, Verdict]> => {
        const isSuspect =
          Date.now() - (unansweredAt.get(name) ?? 0) < SUSPICION_MS && step.action !== 'none';
        const verdict = isSuspect
          ? withCopy(SUSPECT, job, name)
          : await attempt(job, name, deadline);
        return [name, { ...verdict, message: truncate(verdict.message, messageLength) }];
      });
      return Object.fromEntries(await Promise.all(verdicts));
    },

    /**
     * A patient try on one cluster. It fails when another try may help, so that Temporal retries,
     * unless it has a better reason to report than `reported`.
     */
    async syncMember(
      ticket: Ticket<DeliveryKind>,
      name: string,
      reported?: string,
    ): Promise<Verdict> {
      const verdict = await attempt(
        await prepare(dependencies, ticket, [name]),
        name,
        cancellation(),
      );
      const isNews = reported === SUSPECT.reason && TELLING_REASONS.includes(verdict.reason);
      if (verdict.outcome === 'Retrying' && !isNews) throw new Error(verdict.message);
      return verdict;
    },
  };
}

/** Plans from live objects, and records what is about to be delivered before any of it is. */
const prepare = (
  dependencies: Dependencies,
  ticket: Ticket<DeliveryKind>,
  only?: string[],
): Promise<Job> =>
  retryOnConflict(async () => {
    const { object, fleet } = await standingWithFleet(dependencies, ticket);
    const whole = await jobFor(dependencies, ticket, object, fleet);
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
    if (inventory) {
      const message = `Delivering to ${count(receivers.length, 'cluster')}`;
      const status =
        object.status?.observedInputs === ticket.inputs
          ? object.status
          : statusSaying({ state: 'Progressing', reason: 'Delivering', message }, object, ticket);
      await dependencies.hub.replace(
        lifecycleOf(ticket).kind,
        { ...object, status: { ...status, inventory } } as Deliverable,
        'status',
      );
    }
    return job;
  });

async function carryOut(
  job: Job,
  name: string,
  signal: AbortSignal,
  findings: Finding[],
): Promise<Verdict> {
  const { object, delivered } = job;
  const step = job.plan.get(name);
  if (!step) throw new Superseded();
  if (step.action === 'none') return step.verdict;
  const visit = await job.visit(name, signal);
  if (step.action === 'deliver') return deliverCopy(job, visit, job.assignmentOf(name), findings);
  if (object.metadata.deletionTimestamp && object.spec.keepOnDelete) {
    await releaseOwned(visit.member, visit.owner, delivered);
    return KEPT;
  }
  await removeOwned(
    visit.member,
    visit.owner,
    step.action === 'remove' ? delivered : delivered.filter(isSecret),
  );
  return step.verdict;
}

/** Carries the record of a target forward when its delivery did not run to the end. */
function withCopy(verdict: Verdict, job: Job, name: string, findings: Finding[] = []): Verdict {
  if (verdict.copy || !job.targets.has(name)) return verdict;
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
