import { log } from '@temporalio/activity';
import { isDetached } from '../../../src/clusters/provisioned/state.ts';
import { messageOf } from '../../../src/common/failures.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import { revokeMemberAccess } from './member-access.ts';
import { deleteAutoscalerNamespace } from '../autoscaler-objects/namespace.ts';

/** A cluster that does not answer must not hold up its own detachment. */
const REVOCATION_MS = 10_000;

export const autoscalerRemovalActivities = ({ hub }: ClusterDependencies) => ({
  /** For a cluster that is deleted or detached. It does not rely on status, which a restore may have lost. */
  async removeAutoscaler(precondition: Precondition): Promise<void> {
    const cluster = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
    // Without the install option, Slipway may not even look for the namespace.
    await deleteAutoscalerNamespace(hub, cluster.spec).catch(ignoring(403));
    if (!isDetached(cluster) || !cluster.status?.autoscaler) return;
    const scope = { hub, cluster, signal: AbortSignal.timeout(REVOCATION_MS) };
    await withClusterClient(scope, revokeMemberAccess).catch((error: unknown) => {
      log.warn("the autoscaler's roles stay in the detached cluster", { error: messageOf(error) });
    });
  },
});
