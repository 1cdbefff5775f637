// The two activities that write to members: a quick try on many clusters, and a patient try on one.
import { Superseded } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { startInTurns } from '../../../src/common/turns.ts';
import {
  UNREACHABLE,
  type SyncResult,
  type SyncResults,
} from '../../../src/delivery/sync/sync-result.ts';
import type { DeliveryKind, Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { wakeSuccessor } from '../other-owners.ts';
import { deliverCopy, type SyncLog } from './deliver-copy.ts';
import { prepareSync } from './prepare.ts';
import { Pruner, sparedBy, type Removal } from './pruner.ts';
import { recordRemovals } from './removal-events.ts';
import {
  describeObject,
  resultOfError,
  trimResult,
  withCopyRecord,
  withReleasedObjects,
} from './results.ts';
import type { DeliveryScope } from './scope.ts';

type RemovalsByCluster = Map<string, Removal[]>;

const FIRST_TRY_TIMEOUT_MS = 2000;
/** A member that fails to answer is left out of first tries for this long, so that it does not slow each one down. */
const SKIP_UNREACHABLE_MS = 15_000;
const RECENTLY_UNREACHABLE: SyncResult = {
  outcome: 'Retrying',
  reason: UNREACHABLE,
  message: 'The cluster did not answer a moment ago',
};
/** These tell the user more than "Unreachable" does, so a retry that finds one ends to report it. */
const INFORMATIVE_REASONS = ['KindNotServed', 'NotOwned', 'Terminating'];

export function syncActivities(dependencies: DeliveryDependencies) {
  const { hub } = dependencies;
  const unreachableAt = new Map<string, number>();

  /** Syncs one cluster, and turns any failure into a result. What it removes is added to `removals`. */
  async function syncCluster(
    scope: DeliveryScope,
    name: string,
    signal: AbortSignal,
    removals: RemovalsByCluster,
  ): Promise<SyncResult> {
    const log: SyncLog = { objects: [], removals: [] };
    removals.set(name, log.removals);
    const result = await takeStep(scope, name, signal, log).catch(resultOfError);
    if (result.reason === UNREACHABLE) unreachableAt.set(name, Date.now());
    else unreachableAt.delete(name);
    const repaired = log.objects.filter(({ drift }) => drift === 'repaired').map(describeObject);
    if (repaired.length > 0) {
      const message = `${formatList(repaired)} was changed or deleted on ${name}, and has been put back`;
      await recordEvent(hub, scope.object, { type: 'Warning', reason: 'DriftRepaired', message });
    }
    return withCopyRecord(withReleasedObjects(result, log.removals), scope, name, log.objects);
  }

  /** Records the removals as Events, and wakes the owners that objects were handed to. */
  async function announce(scope: DeliveryScope, removals: RemovalsByCluster): Promise<void> {
    await recordRemovals(hub, scope.object, removals);
    const successors = [...removals.values()]
      .flat()
      .flatMap(({ decision }) => (decision.action === 'handOver' ? [decision.to] : []));
    for (const ownerId of new Set(successors)) await wakeSuccessor(hub, ownerId);
  }

  const wasRecentlyUnreachable = (name: string): boolean =>
    Date.now() - (unreachableAt.get(name) ?? 0) < SKIP_UNREACHABLE_MS;

  return {
    /** A quick first try on `only` these clusters, or on all, in parallel. The caller retries those that come back as Retrying. */
    tryAllMembers: async (
      precondition: Precondition<DeliveryKind>,
      only?: string[],
    ): Promise<SyncResults> => {
      const scope = await prepareSync(dependencies, precondition, only);
      const removals: RemovalsByCluster = new Map();
      const tries = await startInTurns(scope.plan, async ([name, { action }]) => {
        const deadline = AbortSignal.timeout(FIRST_TRY_TIMEOUT_MS);
        const result =
          action !== 'none' && wasRecentlyUnreachable(name)
            ? withCopyRecord(RECENTLY_UNREACHABLE, scope, name)
            : await syncCluster(scope, name, deadline, removals);
        return [name, trimResult(result, scope.plan.size)] as const;
      });
      // Even if one try throws, no write may still be under way when the activity ends.
      await Promise.allSettled(tries);
      await announce(scope, removals);
      return Object.fromEntries(await Promise.all(tries));
    },

    /**
     * A patient try on one cluster. If another try may help, it throws so that Temporal retries it.
     * The exception is a failure whose reason tells more than `reportedReason`, which status shows now.
     */
    retryMember: async (
      precondition: Precondition<DeliveryKind>,
      name: string,
      reportedReason?: string,
    ): Promise<SyncResult> => {
      const scope = await prepareSync(dependencies, precondition, [name]);
      const removals: RemovalsByCluster = new Map();
      const result = await syncCluster(scope, name, cancellation(), removals).finally(() =>
        announce(scope, removals),
      );
      const isWorthReporting =
        reportedReason === UNREACHABLE && INFORMATIVE_REASONS.includes(result.reason);
      if (result.outcome === 'Retrying' && !isWorthReporting) throw new Error(result.message);
      return result;
    },
  };
}

/** Carries out the plan's step for one cluster. */
async function takeStep(
  scope: DeliveryScope,
  name: string,
  signal: AbortSignal,
  log: SyncLog,
): Promise<SyncResult> {
  const step = scope.plan.get(name);
  if (!step) throw new Superseded();
  if (step.action === 'none') return step.result;
  const copyScope = await scope.connect(name, signal);
  if (step.action === 'deliver') return deliverCopy(scope, copyScope, log);
  await new Pruner(scope, copyScope, sparedBy(step, scope)).run(log.removals);
  return step.result;
}
