import { causeOf, hasExhaustedRetries, isStepFailure } from '../runtime/failures.ts';
import { cloudActivity } from './activities.ts';

export interface AccountCheckResult {
  isWell: boolean;
  message: string;
}

/** For `slipway doctor`. The check runs on a worker, because the worker's credentials and routes are those that count. */
export async function accountCheck(name: string): Promise<AccountCheckResult> {
  try {
    const message = await cloudActivity(
      `Try the credentials of CloudAccount ${name}`,
      1,
    ).probeAccount(name);
    return { isWell: true, message };
  } catch (error) {
    if (!isStepFailure(error)) throw error;
    // A stall's message already says what to do.
    const advice = hasExhaustedRetries(error)
      ? "; check the account's address, and that the workers can reach it"
      : '';
    return { isWell: false, message: causeOf(error) + advice };
  }
}
