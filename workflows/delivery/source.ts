// The steps that turn `spec.source` and `spec.secretsFrom` into stored content, which is then delivered like any other.
import type { SourcePlan } from '../../activities/delivery/sources/source-steps.ts';
import type { Problem } from '../../src/common/failures.ts';
import { SOURCE_UNAVAILABLE } from '../../src/api/constants.ts';
import type { Fetched } from '../../src/delivery/intent/source-status.ts';
import type { SourceCheck } from '../../temporal/source-checks.ts';
import {
  causeOf,
  hasExhaustedRetries,
  isStepFailure,
  stalledFailure,
  toStalledReport,
} from '../runtime/failures.ts';
import { START_OVER, type Pass, type Steps } from '../runtime/lifecycle.ts';
import { localActivity, memberActivity, sourceActivity } from './activities.ts';

type Converge = Steps<'Distribution'>['converge'];

/** Rendering itself is never retried. Only the hub can fail in a way that passes, and it is given ten minutes. */
const HUB_ATTEMPTS = 45;

/** If the source cannot be fetched or rendered, `converge` goes on with the earlier content, and is told the problem. */
export const withSourcePinned =
  (converge: Converge): Converge =>
  async (pass) => {
    const { precondition, inputs } = pass;
    if (!inputs.deploy || !(inputs.source ?? inputs.hasFormerSource)) return converge(pass);
    let plan = await localActivity('Look at the stored source').planSource(precondition);
    if (plan.pin) {
      await pinSpec(pass, plan.pin);
      plan = await localActivity('Look at the stored source').planSource(precondition);
      if (plan.pin) return START_OVER;
    }
    if (plan.needsRender) {
      await sourceActivity('Render for new clusters', HUB_ATTEMPTS).renderForNewClusters(
        precondition,
      );
    }
    if (plan.needsTidying) {
      await memberActivity('Discard what no revision needs').tidySource(precondition);
    }
    return converge({ ...pass, inputs: plan.inputs });
  };

async function pinSpec(
  pass: Pass<'Distribution'>,
  { source, access, isFirst }: NonNullable<SourcePlan['pin']>,
): Promise<void> {
  const { precondition } = pass;
  let fetched: Fetched | undefined;
  try {
    if (access) {
      if (isFirst) await pass.progress('Fetching', `Fetching ${source}`);
      fetched = await sourceActivity(`Fetch ${source}`).fetchSource(precondition);
    }
    const summary = source ? `Render ${source}` : 'Read the Secrets';
    await sourceActivity(summary, HUB_ATTEMPTS).pinSource(precondition, fetched);
  } catch (error) {
    const hasFetchFailed = access !== undefined && !fetched;
    await memberActivity('Record the failure').recordSourceFailure(
      precondition,
      problemOf(error, hasFetchFailed),
      hasFetchFailed ? { access } : { fetched },
    );
  }
}

/** Throws the error on, unless it is a step's failure. */
function problemOf(error: unknown, isOfFetch: boolean): Problem {
  if (!isStepFailure(error)) throw error;
  if (!isOfFetch || !hasExhaustedRetries(error)) return toStalledReport(error);
  return {
    reason: SOURCE_UNAVAILABLE,
    message: `${causeOf(error)}; check the URL and the server. Slipway tries again at the next check, or on "slipway retry"`,
  };
}

/** Started by the watcher at each `spec.source.intervalSeconds`. */
export async function checkSource(check: SourceCheck): Promise<void> {
  try {
    await sourceActivity('Check the source for a new version', 1).checkSource(check);
  } catch (error) {
    const { reason, message } = problemOf(error, true);
    throw stalledFailure(reason, message);
  }
}
