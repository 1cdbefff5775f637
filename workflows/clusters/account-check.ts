import { causeOf, stalledBy } from '../runtime/failures.ts';
import { cloudActivity } from './activities.ts';

/** For `slipway doctor`. It runs on a worker, since the credentials and the routes that count are the worker's. */
export const accountCheck = (name: string): Promise<{ isWell: boolean; message: string }> =>
  cloudActivity(`Try the credentials of CloudAccount ${name}`, 1)
    .probeAccount(name)
    .then(
      (message) => ({ isWell: true, message }),
      (error: unknown) => ({ isWell: false, message: withCure(error) }),
    );

/** A stall names its own. */
const withCure = (error: unknown): string =>
  stalledBy(error).reason === 'RetriesExhausted'
    ? `${causeOf(error)}; check the account's address, and that the workers can reach it`
    : causeOf(error);
