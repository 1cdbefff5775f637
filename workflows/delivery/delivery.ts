// How a Distribution's or an Application's objects reach the members, and leave them.
import { sleep } from '@temporalio/workflow';
import type { Report } from '../../src/api/status.ts';
import { formatList } from '../../src/common/text.ts';
import { summarizeDelivery, type DeliveryDetails } from '../../src/delivery/status/summary.ts';
import type { DeliveryKind } from '../../temporal/contract.ts';
import { runUntil } from '../runtime/concurrency.ts';
import { FINISHED, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { localActivity } from './activities.ts';
import { MemberSync, type MemberSyncOptions } from './member-sync.ts';
import { rollOut } from './rollout.ts';

type DeliveryPass = Pass<DeliveryKind>;

const FAIR_TRY_MS = 60_000;

export async function deliver(
  pass: DeliveryPass,
  errand?: MemberSyncOptions,
): Promise<Report<DeliveryDetails>> {
  const courier = new MemberSync(pass, errand);
  if (pass.inputs.isStaged) return rollOut(pass, courier);
  await discardSpareRevisions(pass);
  await courier.sync('Try delivering to every member');
  const summarize = (): Report<DeliveryDetails> =>
    summarizeDelivery(courier.results, pass.precondition.namespace, Date.now());
  await retryStragglers(pass, courier, summarize);
  return summarize();
}

export async function withdraw(pass: DeliveryPass): Promise<Finished> {
  const courier = new MemberSync(pass);
  const { results } = courier;
  await discardSpareRevisions(pass);
  await courier.sync('Try removing from every member');
  const holdouts = (): string[] => Object.keys(results).filter((name) => !results[name]?.isClean);
  if (holdouts().length === 0) return FINISHED;

  // The deadline may have passed while Slipway was down, and a member that answers gets its chance.
  const grace = courier.stragglers.length > 0 ? Date.now() + FAIR_TRY_MS : 0;
  const abandonAt = Math.max(pass.inputs.abandonAt ?? 0, grace);
  const summarize = (): Report => ({
    state: 'Deleting',
    reason: 'AwaitingMembers',
    message: `Removing from ${formatList(holdouts())}; what is left at ${new Date(abandonAt).toISOString()} is abandoned (spec.deletionTimeoutSeconds)`,
  });
  await runUntil(abandonAt, async () => {
    await retryStragglers(pass, courier, summarize);
    if (holdouts().length === 0) return;
    await pass.progress(summarize().reason, summarize().message, { results });
    // An offline member that returns changes the inputs, which starts this over.
    await sleep(Math.max(abandonAt - Date.now(), 1), {
      summary: `Wait for ${formatList(holdouts(), 2)}`,
    });
  });
  if (holdouts().length === 0) return FINISHED;
  return {
    ...FINISHED,
    leftBehind: `Copies may remain on ${formatList(holdouts(), 20)}, which did not remove them in time`,
  };
}

async function discardSpareRevisions({ precondition, inputs }: DeliveryPass): Promise<void> {
  if (inputs.hasSpareRevisions) {
    await localActivity('Discard the kept revisions').discardRevisions(precondition);
  }
}

const retryStragglers = (
  pass: DeliveryPass,
  courier: MemberSync,
  summarize: () => Report<unknown>,
): Promise<void> =>
  courier.attend(async () => {
    while (courier.stragglers.length > 0) {
      const { reason, message } = summarize();
      await courier.awaitNews(() => pass.progress(reason, message, { results: courier.results }));
    }
  });
