import type { CloudAccount } from '../../src/api/cloud-account.ts';
import { digest } from '../../src/digest.ts';
import { limitFor } from '../../src/domain/limits.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { cancellation } from '../boundary.ts';
import { exclusively } from './lease.ts';

/** Runs a check of the limits and the write that it allows, so that two requests never get the same room. */
export const withinLimits = <T>(
  hub: KubeClient,
  account: CloudAccount,
  namespace: string | undefined,
  work: () => Promise<T>,
): Promise<T> =>
  limitFor(account, namespace ?? '')
    ? exclusively(hub, `limits-${digest([account.metadata.name, namespace])}`, cancellation(), work)
    : work();
