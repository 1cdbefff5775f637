import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import { limitFor } from '../../../src/clusters/accounts/limits.ts';
import { digest } from '../../../src/common/digest.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { withLease } from '../../runtime/lease.ts';

/** Runs a check of the limits and the write that it allows, so that two requests never get the same room. */
export const withinLimits = <T>(
  hub: KubeClient,
  account: CloudAccount,
  namespace: string | undefined,
  work: () => Promise<T>,
): Promise<T> =>
  limitFor(account, namespace ?? '')
    ? withLease(hub, `limits-${digest([account.metadata.name, namespace])}`, cancellation(), work)
    : work();
