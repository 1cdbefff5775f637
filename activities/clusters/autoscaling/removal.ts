import { log } from '@temporalio/activity';
import { isDetached } from '../../../src/clusters/provisioned/state.ts';
import { messageOf } from '../../../src/common/failures.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { withClusterClient, type ClusterOnHub } from '../provisioning/credentials.ts';
import { revokeMemberAccess } from './member-access.ts';
import { deleteAutoscalerNamespace } from './namespace.ts';

/** A cluster that does not answer must not hold up its own detachment. */
const REVOCATION_MS = 10_000;

/** For a cluster that is deleted or detached. It does not rely on status, which a restore may have lost. */
export async function removeAutoscaler({ hub, cluster }: ClusterOnHub): Promise<void> {
  // Without the install option, Slipway may not even look for the namespace.
  await deleteAutoscalerNamespace(hub, cluster.spec).catch(ignoring(403));
  if (!isDetached(cluster) || !cluster.status?.autoscaler) return;
  const scope = { hub, cluster, signal: AbortSignal.timeout(REVOCATION_MS) };
  await withClusterClient(scope, revokeMemberAccess).catch((error: unknown) => {
    log.warn("the autoscaler's roles stay in the detached cluster", { error: messageOf(error) });
  });
}
