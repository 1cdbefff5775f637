// The two activities that write to members: a quick try on many clusters, and a patient try on one.
import { LRUCache } from 'lru-cache';
import { Superseded } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { settledResultOf } from '../../../src/delivery/intent/settled.ts';
import {
  STILL_DELIVERING,
  UNREACHABLE,
  type SyncResult,
  type SyncResults,
} from '../../../src/delivery/sync/sync-result.ts';
import type { DeliveryKind, Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { wakeSuccessor } from '../other-owners.ts';
import { CopyMemory } from './copy-memory.ts';
import { deliverCopy, SyncLog } from './deliver-copy.ts';
import { MEMBERS_AT_ONCE, OBJECTS_AT_ONCE } from './limits.ts';
import { prepareSync } from './prepare.ts';
import { Pruner, sparedBy } from './pruner.ts';
import { recordRemovals } from './removal-events.ts';
import {
  describeObject,
  resultOfError,
  trimResult,
  withCopyRecord,
  withReleasedObjects,
} from './results.ts';
import type { DeliveryScope } from './scope.ts';
import { sideBySide } from './side-by-side.ts';

/** One try on one cluster. */
interface Try {
  cluster: string;
  log: SyncLog;
  signal: AbortSignal;
  mayHaveDrifted: boolean;
}

const FIRST_TRY_TIMEOUT_MS = 2000;
/** A member that is slow or silent is left out of first tries for this long, so that it does not hold each one up. */
const SKIP_SLOW_MS = 15_000;
const MAX_SLOW_MEMBERS = 10_000;
/** These tell the user more than "Unreachable" does, so a retry that finds one ends to report it. */
const INFORMATIVE_REASONS = ['KindNotServed', 'NotOwned', 'Terminating'];

export function syncActivities(dependencies: DeliveryDependencies) {
  const { hub } = dependencies;
  const memory = new CopyMemory();
  const slowMembers = new LRUCache<string, SyncResult>({
    max: MAX_SLOW_MEMBERS,
    ttl: SKIP_SLOW_MS,
  });

  /** Carries out the plan's step for one cluster, and turns any failure into a result. */
  async function takeStep(scope: DeliveryScope, attempt: Try): Promise<SyncResult> {
    const { cluster, log, signal, mayHaveDrifted } = attempt;
    const step = scope.plan.get(cluster);
    if (!step) throw new Superseded();
    if (step.action === 'none') return step.result;
    try {
      const copyScope = await scope.connect(cluster, signal);
      if (step.action === 'deliver') {
        return await deliverCopy(scope, copyScope, log, { memory, mayHaveDrifted });
      }
      await new Pruner(scope, copyScope, sparedBy(step, scope)).run(log.removals);
      return step.result;
    } catch (error) {
      return resultOfError(error);
    }
  }

  /** A member that runs out of time here is not at fault. Its retry goes on from where this stopped. */
  async function tryQuickly(
    scope: DeliveryScope,
    attempt: Omit<Try, 'signal'>,
  ): Promise<SyncResult> {
    const { cluster, log } = attempt;
    const step = scope.plan.get(cluster);
    if (step?.action === 'none') return step.result;
    const recent = slowMembers.get(cluster);
    if (recent) return recent;
    const signal = AbortSignal.timeout(FIRST_TRY_TIMEOUT_MS);
    const result = await takeStep(scope, { ...attempt, signal });
    if (result.reason !== UNREACHABLE) return result;
    const hadMuchToDo = Math.max(log.changeCount, log.removals.length) > OBJECTS_AT_ONCE;
    const outcome = signal.aborted ? STILL_DELIVERING : result;
    if (!hadMuchToDo) slowMembers.set(cluster, outcome);
    return outcome;
  }

  /** Records what was repaired and removed as Events, and wakes the owners that objects were handed to. */
  async function announce(scope: DeliveryScope, logs: Map<string, SyncLog>): Promise<void> {
    for (const [cluster, { objects }] of logs) {
      const repaired = [...objects.values()].filter(({ drift }) => drift === 'repaired');
      if (repaired.length === 0) continue;
      const message = `${formatList(repaired.map(describeObject))} was changed or deleted on ${cluster}, and has been put back`;
      await recordEvent(hub, scope.object, { type: 'Warning', reason: 'DriftRepaired', message });
    }
    const removals = new Map([...logs].map(([cluster, log]) => [cluster, log.removals]));
    await recordRemovals(hub, scope.object, removals);
    const successors = [...removals.values()]
      .flat()
      .flatMap(({ decision }) => (decision.action === 'handOver' ? [decision.to] : []));
    for (const ownerId of new Set(successors)) await wakeSuccessor(hub, ownerId);
  }

  return {
    /**
     * A quick first try on `only` these clusters, or on all. The caller retries those that come back as Retrying.
     *
     * If `changed` is given, the copy monitor has seen a change only in those clusters. The others are taken to be
     * as status records them, and get a request only if they are due something new.
     */
    tryAllMembers: async (
      precondition: Precondition<DeliveryKind>,
      only?: string[],
      changed?: string[],
    ): Promise<SyncResults> => {
      const scope = await prepareSync(dependencies, precondition, only);
      const suspects = changed && new Set(changed);
      const logs = new Map<string, SyncLog>();

      async function syncCluster(cluster: string): Promise<SyncResult> {
        const mayHaveDrifted = suspects?.has(cluster) ?? true;
        const settled = mayHaveDrifted ? undefined : settledResultIn(scope, cluster);
        if (settled) return settled;
        const log = new SyncLog();
        logs.set(cluster, log);
        const result = await tryQuickly(scope, { cluster, log, mayHaveDrifted });
        return completeResult(result, scope, cluster, log);
      }

      const results = await sideBySide(
        scope.plan.keys(),
        async (cluster) =>
          [cluster, trimResult(await syncCluster(cluster), scope.plan.size)] as const,
        MEMBERS_AT_ONCE,
      ).finally(() => announce(scope, logs));
      await scope.specStored;
      return Object.fromEntries(results);
    },

    /**
     * A patient try on one cluster. If another try may help, it throws so that Temporal retries it.
     * The exception is a failure whose reason tells more than `reportedReason`, which status shows now.
     */
    retryMember: async (
      precondition: Precondition<DeliveryKind>,
      cluster: string,
      reportedReason?: string,
    ): Promise<SyncResult> => {
      const scope = await prepareSync(dependencies, precondition, [cluster]);
      const log = new SyncLog();
      const attempt = { cluster, log, signal: cancellation(), mayHaveDrifted: true };
      const result = await takeStep(scope, attempt).finally(() =>
        announce(scope, new Map([[cluster, log]])),
      );
      await scope.specStored;
      attempt.signal.throwIfAborted();
      if (result.reason === UNREACHABLE) slowMembers.set(cluster, result);
      else slowMembers.delete(cluster);
      if (result.outcome === 'Retrying' && !tellsMore(result.reason, reportedReason)) {
        throw new Error(result.message);
      }
      return completeResult(result, scope, cluster, log);
    },
  };
}

function settledResultIn(scope: DeliveryScope, cluster: string): SyncResult | undefined {
  if (scope.plan.get(cluster)?.action !== 'deliver') return undefined;
  return settledResultOf(scope.object, scope.assignmentOf(cluster), scope.clusterNamed(cluster));
}

const completeResult = (
  result: SyncResult,
  scope: DeliveryScope,
  cluster: string,
  { objects, removals }: SyncLog,
): SyncResult =>
  withCopyRecord(withReleasedObjects(result, removals), scope, cluster, [...objects.values()]);

const tellsMore = (reason: string, reported: string | undefined): boolean =>
  reported === STILL_DELIVERING.reason ||
  (reported === UNREACHABLE && INFORMATIVE_REASONS.includes(reason));
