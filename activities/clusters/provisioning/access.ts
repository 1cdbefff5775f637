import { CREDENTIAL_HOLDERS, type CredentialsStatus } from '../../../src/api/cluster-access.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { mayChangeCredentials } from '../../../src/clusters/access/requests.ts';
import { messageOf, required } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { updateStatus } from '../../../src/kube/status.ts';
import type { AccessTask } from '../../../temporal/access-tasks.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { cancellation } from '../../runtime/boundary.ts';
import { withLease } from '../../runtime/lease.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';
import { bindCredentials } from './bindings.ts';
import { withClusterClient, type ClusterOnHub } from './credentials.ts';
import {
  publishOwnerKubeconfig,
  readKubeconfigs,
  renewalOf,
  userOf,
  type Kubeconfigs,
} from './kubeconfigs.ts';
import { fetchAgain, fetchTaskCluster } from './task-cluster.ts';

const MAX_ERROR_LENGTH = 1000;

/** The steps that make the owner's and the hub's credentials work, and earlier ones stop working. */
export const accessActivities = ({ hub }: ClusterDependencies) => ({
  async grantAccess(precondition: Precondition): Promise<void> {
    const cluster = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
    const failure = await tryToUpdateAccess({ hub, cluster });
    if (failure) throw failure;
  },

  async rotateCredentials(task: AccessTask): Promise<void> {
    const cluster = await fetchTaskCluster(hub, task);
    if (!cluster || !mayChangeCredentials(cluster)) return;
    const failure = await tryToUpdateAccess({ hub, cluster }, publishOwnerKubeconfig);
    if (failure) throw failure;
  },
});

/**
 * Carries out any rotation that was asked for, and records the outcome in `status.credentials`. A failure
 * is returned and not thrown, because it need not hold up the repair of the cluster.
 */
export function tryToUpdateAccess(
  { hub, cluster }: ClusterOnHub,
  beforeRecording?: (onHub: ClusterOnHub) => Promise<void>,
): Promise<Error | undefined> {
  const read = () => fetchAgain({ hub, cluster });
  return withLease(hub, `${cluster.spec.id}-access`, cancellation(), async (signal) => {
    // Read under the Lease, since an older request would look like a new one.
    const onHub = { hub, cluster: await read() };
    let failure: Error | undefined;
    try {
      await withClusterClient({ ...onHub, signal }, (client) =>
        retryOnConflict(() => bindCredentials(onHub, client)),
      );
      await beforeRecording?.(onHub);
    } catch (error) {
      signal.throwIfAborted();
      failure = error as Error;
    }
    const stored = await readKubeconfigs(onHub);
    await updateStatus(hub, provisionedClusters, read, ({ status }) => ({
      ...status,
      credentials: {
        ...(failure ? status?.credentials : identitiesOf(stored)),
        ...datesOf(stored),
        error: failure && truncate(messageOf(failure), MAX_ERROR_LENGTH),
      },
    }));
    return failure;
  });
}

const identitiesOf = ({ endpoints, rotations }: Kubeconfigs): CredentialsStatus =>
  Object.fromEntries(
    CREDENTIAL_HOLDERS.map((holder) => {
      const user = required(userOf(endpoints[holder]), `the user of the ${holder}`);
      return [holder, { user, rotation: rotations[holder] }];
    }),
  );

function datesOf({ endpoints, irrevocableUntil }: Kubeconfigs): CredentialsStatus {
  const renewals = CREDENTIAL_HOLDERS.flatMap(
    (holder) => renewalOf(holder, endpoints[holder]) ?? [],
  );
  const isStillValid = irrevocableUntil && Date.parse(irrevocableUntil) > Date.now();
  return {
    // Status keeps whole seconds, and a pass that came too early would renew nothing.
    renewsAt: renewals.length > 0 ? timestamp(new Date(Math.min(...renewals) + 1000)) : undefined,
    irrevocableUntil: isStillValid ? irrevocableUntil : undefined,
  };
}
