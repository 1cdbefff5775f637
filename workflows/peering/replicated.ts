// The consumer's side, which is the same for a ResourceSlice and a Renew.
import type { Report } from '../../src/api/status.ts';
import {
  causeOf,
  hasExhaustedRetries,
  isStepFailure,
  toStalledReport,
} from '../runtime/failures.ts';
import { FINISHED, type Finished } from '../runtime/lifecycle.ts';
import { memberActivity } from './activities.ts';

type Activities = ReturnType<typeof memberActivity>;

/** Few attempts are enough, because the watcher signals when the provider can be reached again. */
const COPY_ATTEMPTS = 4;

export async function copyToProvider<Answer>(
  replicate: (activities: Activities) => Promise<Answer>,
): Promise<Answer | Report> {
  try {
    return await replicate(
      memberActivity('Update the copy on the provider, and fetch the answer', COPY_ATTEMPTS),
    );
  } catch (error) {
    if (!isStepFailure(error) || !hasExhaustedRetries(error)) throw error;
    return { state: 'NotReady', reason: 'ProviderUnavailable', message: causeOf(error) };
  }
}

/** The original is released even if this fails, so that a provider that is gone cannot block its deletion. */
export async function deleteFromProvider(
  deleteCopy: (activities: Activities) => Promise<void>,
): Promise<Finished> {
  try {
    await deleteCopy(memberActivity('Delete the copy on the provider'));
    return FINISHED;
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    return {
      ...FINISHED,
      leftBehind: `The copy stays on the provider: ${toStalledReport(error).message}`,
    };
  }
}
