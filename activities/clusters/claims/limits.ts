import type { CloudAccount } from '../../../src/api/cloud-account.ts';
import { limitFor } from '../../../src/clusters/accounts/limits.ts';
import { digest } from '../../../src/common/digest.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { withLease } from '../../runtime/lease.ts';

/**
 * Holds a Lease while `work` checks the limits and writes, so that two requests cannot both take the
 * same free capacity. A namespace without limits needs no Lease.
 */
export function withLimitsLease<T>(
  hub: KubeClient,
  account: CloudAccount,
  namespace: string,
  work: () => Promise<T>,
): Promise<T> {
  if (!limitFor(account, namespace)) return work();
  const name = `limits-${digest([account.metadata.name, namespace])}`;
  return withLease(hub, name, cancellation(), work);
}
