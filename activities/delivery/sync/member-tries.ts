import { LRUCache } from 'lru-cache';
import { Superseded } from '../../../src/common/failures.ts';
import {
  STILL_DELIVERING,
  UNREACHABLE,
  type SyncResult,
} from '../../../src/delivery/sync/sync-result.ts';
import { CopyMemory } from './copy-memory.ts';
import { deliverCopy, type SyncLog } from './deliver-copy.ts';
import { HelmReleases } from './helm-releases.ts';
import { OBJECTS_AT_ONCE } from './limits.ts';
import { Pruner, sparedBy } from './pruner.ts';
import { resultOfError, withCopyRecord, withReleasedObjects } from './results.ts';
import type { DeliveryScope } from './scope.ts';

/** One try to carry out the plan's step for one cluster. */
export interface Try {
  scope: DeliveryScope;
  cluster: string;
  log: SyncLog;
  /** The member may not be as status records it, so every copy is read. */
  mayHaveDrifted: boolean;
  /** Aborts when the activity is cancelled. */
  cancellation?: AbortSignal;
}

/** A member that is slow or silent is left out of first tries for this long, so that it does not hold each one up. */
const SKIP_SLOW_MS = 15_000;
const MAX_SLOW_MEMBERS = 10_000;

/** How long a try waits for a chart's hooks. It acts on one reading of the hub, which must not grow old. */
const HOOK_PATIENCE_MS = { quick: 2000, patient: 10_000 };

/** Makes one worker's tries on members, and turns any failure of a member into a result. */
export class MemberTries {
  readonly #memory = new CopyMemory();
  /** The result that a first try gives without asking, by cluster. */
  readonly #slow = new LRUCache<string, SyncResult>({ max: MAX_SLOW_MEMBERS, ttl: SKIP_SLOW_MS });

  /** A member that runs out of time is not at fault. Its retry goes on from where this stopped. */
  async quickly(attempt: Try, timeoutMs: number): Promise<SyncResult> {
    const { scope, cluster, log, cancellation } = attempt;
    const step = scope.plan.get(cluster);
    const known = step?.action === 'none' ? step.result : this.#slow.get(cluster);
    if (known) return withRecords(known, attempt);

    const deadline = AbortSignal.timeout(timeoutMs);
    const signal = cancellation ? AbortSignal.any([deadline, cancellation]) : deadline;
    const result = await this.#takeStep(attempt, signal, HOOK_PATIENCE_MS.quick);
    if (result.reason !== UNREACHABLE) return withRecords(result, attempt);
    const unfinished = deadline.aborted ? STILL_DELIVERING : result;
    const hadMuchToDo =
      log.hasRunHooks || Math.max(log.changeCount, log.removals.length) > OBJECTS_AT_ONCE;
    if (!hadMuchToDo) this.#slow.set(cluster, unfinished);
    return withRecords(unfinished, attempt);
  }

  /** Only each request has a deadline. */
  async patiently(attempt: Required<Try>): Promise<SyncResult> {
    const result = await this.#takeStep(attempt, attempt.cancellation, HOOK_PATIENCE_MS.patient);
    if (result.reason === UNREACHABLE) this.#slow.set(attempt.cluster, result);
    else this.#slow.delete(attempt.cluster);
    return withRecords(result, attempt);
  }

  async #takeStep(attempt: Try, signal: AbortSignal, patienceMs: number): Promise<SyncResult> {
    const { scope, cluster, log, mayHaveDrifted, cancellation } = attempt;
    const step = scope.plan.get(cluster);
    if (!step) throw new Superseded();
    if (step.action === 'none') return step.result;
    try {
      const copyScope = await scope.connect(cluster, signal);
      const releases = new HelmReleases(scope, copyScope, log, patienceMs);
      if (step.action === 'deliver') {
        const options = { memory: this.#memory, releases, mayHaveDrifted };
        return await deliverCopy(scope, copyScope, log, options);
      }
      const prune = (): Promise<void> =>
        new Pruner(scope, copyScope, sparedBy(step, scope)).run(log.removals);
      await (step.action === 'remove' ? releases.remove(prune) : prune());
      return step.result;
    } catch (error) {
      // A request that was cancelled says nothing about the member.
      cancellation?.throwIfAborted();
      return resultOfError(error);
    }
  }
}

const withRecords = (result: SyncResult, { scope, cluster, log }: Try): SyncResult =>
  withCopyRecord(withReleasedObjects(result, log.removals), scope, cluster, [
    ...log.objects.values(),
  ]);
