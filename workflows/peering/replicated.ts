import type { Report } from '../../src/api/status.ts';
import type { OriginalInputs } from '../../src/peering/lifecycles/replicated.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { causeOf, stalledBy } from '../runtime/failures.ts';
import { FINISHED, type Finished } from '../runtime/lifecycle.ts';
import { memberActivity } from './activities.ts';

type Replicated = Precondition<'ResourceSlice' | 'Renew'>;

/** Few, since the watcher says when the provider can be reached again. */
const ATTEMPTS = 4;

/** The consumer's side of a ResourceSlice or a Renew. */
export async function replicate(
  precondition: Replicated,
  { obstacle }: OriginalInputs,
): Promise<Report> {
  if (obstacle) return { state: 'NotReady', ...obstacle };
  try {
    return await memberActivity(
      'Copy it to the provider, and fetch the answer',
      ATTEMPTS,
    ).replicate(precondition);
  } catch (error) {
    const fault = stalledBy(error);
    if (fault.reason !== 'RetriesExhausted') return fault;
    return { state: 'NotReady', reason: 'ProviderUnavailable', message: causeOf(error) };
  }
}

/** A provider that is gone must not keep the original for ever. */
export async function withdraw(precondition: Replicated): Promise<Finished> {
  try {
    await memberActivity('Delete its copy').deleteCopy(precondition);
    return FINISHED;
  } catch (error) {
    return {
      ...FINISHED,
      leftBehind: `Its copy stays on the provider: ${stalledBy(error).message}`,
    };
  }
}
