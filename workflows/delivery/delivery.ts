// How the objects of a Distribution or an Application reach the members, and how they are removed.
import { sleep } from '@temporalio/workflow';
import type { Report } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import { summarizeDelivery, type DeliveryDetails } from '../../src/delivery/status/summary.ts';
import {
  AWAITING_DEPENDENT,
  describeKeptForDependents,
} from '../../src/delivery/sync/sync-result.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { runUntil } from '../runtime/concurrency.ts';
import { FINISHED, type Finished, type Pass, type StartOver } from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';
import { MemberSync, type MemberSyncOptions } from './member-sync.ts';
import { rollOut } from './rollout.ts';

type DeliveryPass = Pass<DeliveryKind>;

/** The least time that a deletion gives to a member that is being retried, or that a dependent is leaving. */
const MIN_RETRY_MS = 60_000;

/** Delivers to every target: in stages if there is a `spec.rollout`, and otherwise to all at once. */
export async function deliver(
  pass: DeliveryPass,
  options?: MemberSyncOptions,
): Promise<Report<DeliveryDetails> | StartOver> {
  if (pass.inputs.hasProtectedClusters) {
    await localActivity('Check what is approved for protected clusters').recordProtection(
      pass.precondition,
    );
  }
  const sync = new MemberSync(pass, options);
  return sync.run(() => (pass.inputs.hasRollout ? rollOut(pass, sync) : deliverToAll(pass, sync)));
}

async function deliverToAll(
  pass: DeliveryPass,
  sync: MemberSync,
): Promise<Report<DeliveryDetails> | StartOver> {
  const summarize = (): Report<DeliveryDetails> =>
    summarizeDelivery(sync.results, pass.precondition.namespace, Date.now());
  await discardLeftoverRevisions(pass);
  const startOver = await sync.tryOnce('Try delivering to every member');
  if (startOver) return startOver;
  return (await finishRetries(pass, sync, summarize)) ?? summarize();
}

/** Removes every copy, or as many as can be removed within `spec.deletionTimeoutSeconds`. */
export async function withdraw(pass: DeliveryPass): Promise<Finished | StartOver> {
  const sync = new MemberSync(pass);
  const startOver = await sync.run(() => removeCopies(pass, sync));
  if (startOver) return startOver;
  const remaining = clustersWithCopies(sync);
  if (remaining.length === 0) return FINISHED;
  return {
    ...FINISHED,
    leftBehind: `Copies may remain on ${formatList(remaining, 20)}, which did not remove them in time${noteOnDependents(sync)}`,
  };
}

async function removeCopies(pass: DeliveryPass, sync: MemberSync): Promise<StartOver | undefined> {
  await discardLeftoverRevisions(pass);
  const startOver = await sync.tryOnce('Try removing from every member');
  if (startOver || clustersWithCopies(sync).length === 0) return startOver;

  // The deadline may have passed while Slipway was down, and that is not the members' fault.
  const isUnderway =
    sync.pendingRetries.length > 0 ||
    Object.values(sync.results).some(({ reason }) => reason === AWAITING_DEPENDENT);
  const retryUntil = isUnderway ? Date.now() + MIN_RETRY_MS : 0;
  const abandonAt = Math.max(pass.inputs.abandonAt ?? 0, retryUntil);
  const summarize = (): Report => ({
    state: 'Deleting',
    reason: 'AwaitingMembers',
    message: `Removing from ${formatList(clustersWithCopies(sync))}${noteOnDependents(sync)}; copies that remain at ${new Date(abandonAt).toISOString()} are abandoned (spec.deletionTimeoutSeconds)`,
  });
  return runUntil(abandonAt, async () => {
    const interrupted = await finishRetries(pass, sync, summarize);
    if (interrupted || clustersWithCopies(sync).length === 0) return interrupted;
    await pass.report({ ...summarize(), details: { results: sync.results } });
    // If an offline member returns or a dependent leaves, the inputs change and a new pass removes its copies.
    await sleep(Math.max(abandonAt - Date.now(), 1), {
      summary: `Wait for ${formatList(clustersWithCopies(sync), 2)}`,
    });
    return undefined;
  });
}

const clustersWithCopies = ({ results }: MemberSync): string[] =>
  Object.keys(results).filter((name) => !results[name]?.isClean);

function noteOnDependents({ results }: MemberSync): string {
  const kept = describeKeptForDependents(results);
  return kept ? ` (${kept})` : '';
}

async function discardLeftoverRevisions({ precondition, inputs }: DeliveryPass): Promise<void> {
  if (inputs.hasLeftoverRevisions) {
    await localActivity('Discard the stored revisions').discardRevisions(precondition);
  }
}

/** Waits until no member is being retried, and keeps the status current meanwhile. */
async function finishRetries(
  pass: DeliveryPass,
  sync: MemberSync,
  summarize: () => Report<unknown>,
): Promise<StartOver | undefined> {
  while (sync.pendingRetries.length > 0) {
    const { reason, message } = summarize();
    const startOver = await sync.waitForChange(() =>
      pass.progress(reason, message, { results: sync.results }),
    );
    if (startOver) return startOver;
  }
  return undefined;
}
