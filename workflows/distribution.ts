import { condition, sleep } from '@temporalio/workflow';
import type { Verdict, Verdicts } from '../src/domain/delivery-plan.ts';
import { clustersWith, summarizeDelivery } from '../src/domain/delivery-status.ts';
import type { Report } from '../src/domain/status.ts';
import { listed } from '../src/domain/text.ts';
import type { Subject } from '../temporal/contract.ts';
import { together, until } from './concurrency.ts';
import { stalledBy } from './failures.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { onMember, quickly } from './steps.ts';

type DistributionPass = Pass<'Distribution'>;

const FAIR_TRY_MS = 60_000;

/** Keeps a Distribution's objects on its targets, and on no other cluster. */
export const distribution = (subject: Subject<'Distribution'>): Promise<void> =>
  runLifecycle(subject, { converge: deliver, finalize: withdraw });

async function deliver(pass: DistributionPass): Promise<Report<Verdicts>> {
  if (!pass.facts.deploy) {
    return {
      state: 'Paused',
      reason: 'DeployDisabled',
      message: 'spec.deploy is false, so nothing is written and existing copies stay',
    };
  }
  const verdicts = await quickly('Try delivering to every member').syncMembers(pass.ticket);
  const summarize = (): Report<Verdicts> => summarizeDelivery(verdicts, pass.ticket.namespace);
  await retryStragglers(pass, verdicts, summarize);
  return summarize();
}

async function withdraw(pass: DistributionPass): Promise<Finished> {
  const verdicts = await quickly('Try removing from every member').syncMembers(pass.ticket);
  const holdouts = (): string[] => Object.keys(verdicts).filter((name) => !verdicts[name]?.isClean);
  if (holdouts().length === 0) return FINISHED;

  // The deadline may have passed while Slipway was down, and a member that answers gets its chance.
  const grace = clustersWith(verdicts, 'Retrying').length > 0 ? Date.now() + FAIR_TRY_MS : 0;
  const abandonAt = Math.max(pass.facts.abandonAt ?? 0, grace);
  const summarize = (): Report<Verdicts> => ({
    state: 'Deleting',
    reason: 'AwaitingMembers',
    message: `Removing from ${listed(holdouts())}; what is left at ${new Date(abandonAt).toISOString()} is abandoned (spec.deletionTimeoutSeconds)`,
  });
  await until(abandonAt, async () => {
    await retryStragglers(pass, verdicts, summarize);
    if (holdouts().length === 0) return;
    await pass.progress(summarize().reason, summarize().message, verdicts);
    // An offline member that returns changes the inputs, which starts this over.
    await sleep(Math.max(abandonAt - Date.now(), 1), {
      summary: `Wait for ${listed(holdouts(), 2)}`,
    });
  });
  if (holdouts().length === 0) return FINISHED;
  return {
    ...FINISHED,
    leftBehind: `Copies may remain on ${listed(holdouts(), 20)}, which did not remove them in time`,
  };
}

/** Gives each member that failed its first try an activity of its own, and reports as they end. */
async function retryStragglers(
  pass: DistributionPass,
  verdicts: Verdicts,
  summarize: () => Report<Verdicts>,
): Promise<void> {
  const remaining = (): string[] => clustersWith(verdicts, 'Retrying');
  if (remaining().length === 0) return;

  const retry = async (name: string): Promise<void> => {
    verdicts[name] = await onMember(`Retry on ${name}`)
      .syncMember(pass.ticket, name)
      .catch((error: unknown): Verdict => {
        const { reason, message } = stalledBy(error);
        return { outcome: 'Refused', reason, message };
      });
  };
  const narrate = async (): Promise<void> => {
    for (let left = remaining().length; left > 0; left = remaining().length) {
      const { reason, message } = summarize();
      await pass.progress(reason, message, verdicts);
      await condition(() => remaining().length < left);
    }
  };
  await together([narrate, ...remaining().map((name) => () => retry(name))]);
}
