// The activities that write to members: a quick first try on many clusters, and a patient try on one.
import { FairLimit } from '../../../src/common/fair-limit.ts';
import { formatList } from '../../../src/common/text.ts';
import { settledResultOf } from '../../../src/delivery/intent/settled.ts';
import {
  AWAITING_HOOK,
  STILL_DELIVERING,
  UNREACHABLE,
  type SyncResult,
  type SyncResults,
} from '../../../src/delivery/sync/sync-result.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { DeliveryKind, Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { recordEvent } from '../../runtime/events.ts';
import type { DeliveryDependencies } from '../dependencies.ts';
import { wakeSuccessor } from '../other-owners.ts';
import { renderLate } from '../sources/render-late.ts';
import { SyncLog } from './deliver-copy.ts';
import { HookWaits } from './hook-waits.ts';
import { MEMBERS_AT_ONCE } from './limits.ts';
import { MemberTries, type Try } from './member-tries.ts';
import { prepareSync, type PreparedSync } from './prepare.ts';
import { recordRemovals } from './removal-events.ts';
import { describeObject, trimResult } from './results.ts';
import type { DeliveryScope } from './scope.ts';
import { sideBySide } from './side-by-side.ts';

/**
 * A first try on `only` these clusters, or on all. The caller retries those that come back as Retrying.
 *
 * If `changed` is given, the copy monitor has seen a change only in those clusters. The others are taken to be
 * as status records them, and get a request only if they are due something new.
 */
type FirstTry = (
  precondition: Precondition<DeliveryKind>,
  only?: string[],
  changed?: string[],
) => Promise<SyncResults>;

/** For each member. A local activity must be short, and an ordinary one can afford to wait for a busy worker. */
const FIRST_TRY_TIMEOUT_MS = { local: 2000, ordinary: 10_000 };
/** These tell the user more than "Unreachable" does, so a retry that finds one ends to report it. */
const INFORMATIVE_REASONS = ['KindNotServed', 'NotOwned', 'Terminating'];

export function syncActivities(dependencies: DeliveryDependencies) {
  const { hub } = dependencies;
  const tries = new MemberTries();
  const hookWaits = new HookWaits();
  /** More requests at once would only keep the worker too busy to answer Temporal. */
  const turns = new FairLimit(MEMBERS_AT_ONCE);

  const firstTry =
    (tryMember: (attempt: Try) => Promise<SyncResult>): FirstTry =>
    async (precondition, only, changed) => {
      const scope = await prepareSync(dependencies, precondition, only);
      const suspects = changed && new Set(changed);
      const logs = new Map<string, SyncLog>();

      async function syncCluster(cluster: string): Promise<[string, SyncResult]> {
        const mayHaveDrifted = suspects?.has(cluster) ?? true;
        const settled = mayHaveDrifted ? undefined : settledResultIn(scope, cluster);
        if (settled) return [cluster, trimResult(settled, scope.plan.size)];
        const log = new SyncLog();
        logs.set(cluster, log);
        const result = await tryMember({ scope, cluster, log, mayHaveDrifted });
        return [cluster, trimResult(await redacted(result, scope, cluster), scope.plan.size)];
      }

      const results = await sideBySide(scope.plan.keys(), syncCluster, MEMBERS_AT_ONCE).finally(
        () => announce(hub, scope, logs),
      );
      await scope.specStored;
      return Object.fromEntries(results);
    };

  async function tryPatiently(
    precondition: Precondition<DeliveryKind>,
    cluster: string,
  ): Promise<SyncResult> {
    const scope = await prepareRendered(dependencies, precondition, cluster);
    const log = new SyncLog();
    const result = await tries
      .patiently({ scope, cluster, log, mayHaveDrifted: true, cancellation: cancellation() })
      .then((unredacted) => redacted(unredacted, scope, cluster))
      .finally(() => announce(hub, scope, new Map([[cluster, log]])));
    await scope.specStored;
    return result;
  }

  return {
    tryAllMembers: firstTry((attempt) => tries.quickly(attempt, FIRST_TRY_TIMEOUT_MS.local)),

    /** The same as an ordinary activity, for a large fleet. In one worker, the namespaces take turns. */
    tryManyMembers: firstTry((attempt) => {
      const cancellable = { ...attempt, cancellation: cancellation() };
      const { namespace } = attempt.scope.object.metadata;
      return turns.run(namespace, () => tries.quickly(cancellable, FIRST_TRY_TIMEOUT_MS.ordinary));
    }),

    /**
     * A patient try on one cluster. If another try may help, it throws so that Temporal retries it.
     * The exception is a failure that tells more than the reason and the message that status shows now.
     */
    retryMember: async (
      precondition: Precondition<DeliveryKind>,
      cluster: string,
      reportedReason?: string,
      reportedMessage?: string,
    ): Promise<SyncResult> => {
      const tryMember = (): Promise<SyncResult> => tryPatiently(precondition, cluster);
      const result = await hookWaits.tryUntilNews(tryMember, reportedMessage);
      if (result.outcome === 'Retrying' && !tellsMore(result.reason, reportedReason)) {
        throw new Error(result.message);
      }
      return result;
    },
  };
}

/** If the cluster did not answer when its revision was rendered, or has joined since, it is rendered now. */
async function prepareRendered(
  dependencies: DeliveryDependencies,
  precondition: Precondition<DeliveryKind>,
  cluster: string,
): Promise<PreparedSync> {
  const scope = await prepareSync(dependencies, precondition, [cluster]);
  const { unrenderedPin: pin } = scope.assignmentOf(cluster);
  const step = scope.plan.get(cluster);
  if (!pin || step?.action !== 'none' || step.result.outcome !== 'Retrying') return scope;
  await scope.specStored;
  // A member that is silent must not hold the Lease that the other clusters' renders need.
  await (await scope.connect(cluster, cancellation())).member.version();
  const owner = { ...precondition, kind: 'Distribution' } as const;
  const unanswered = await renderLate(dependencies, owner, { pin, clusters: [cluster] });
  if (unanswered.has(cluster)) throw unanswered.get(cluster);
  return prepareSync(dependencies, precondition, [cluster]);
}

/** A member's answer may quote an object into which a chart has copied a secret value. */
async function redacted(
  result: SyncResult,
  scope: DeliveryScope,
  cluster: string,
): Promise<SyncResult> {
  if (result.outcome === 'Delivered') return result;
  return { ...result, message: (await scope.fetchRedactor(cluster))(result.message) };
}

function settledResultIn(scope: DeliveryScope, cluster: string): SyncResult | undefined {
  if (scope.plan.get(cluster)?.action !== 'deliver') return undefined;
  return settledResultOf(scope.object, scope.assignmentOf(cluster), scope.clusterNamed(cluster));
}

const tellsMore = (reason: string, reported: string | undefined): boolean =>
  reported === STILL_DELIVERING.reason ||
  [reason, reported].includes(AWAITING_HOOK) ||
  (reported === UNREACHABLE && INFORMATIVE_REASONS.includes(reason));

/** Records what was repaired and removed as Events, and wakes the owners that objects were handed to. */
async function announce(
  hub: KubeClient,
  { object }: DeliveryScope,
  logs: ReadonlyMap<string, SyncLog>,
): Promise<void> {
  for (const [cluster, { objects }] of logs) {
    const repaired = [...objects.values()].filter(({ drift }) => drift === 'repaired');
    if (repaired.length === 0) continue;
    const message = `${formatList(repaired.map(describeObject))} was changed or deleted on ${cluster}, and has been put back`;
    await recordEvent(hub, object, { type: 'Warning', reason: 'DriftRepaired', message });
  }
  const removals = new Map([...logs].map(([cluster, log]) => [cluster, log.removals]));
  await recordRemovals(hub, object, removals);
  const successors = [...removals.values()]
    .flat()
    .flatMap(({ decision }) => (decision.action === 'handOver' ? [decision.to] : []));
  for (const ownerId of new Set(successors)) await wakeSuccessor(hub, ownerId);
}
