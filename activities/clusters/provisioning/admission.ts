import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterSecretName, SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { refusalOf } from '../../../src/clusters/provisioned/admission.ts';
import type { Problem } from '../../../src/common/failures.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import { getIfCurrent } from '../../runtime/precondition.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { provisionedClusterLifecycle } from '../lifecycles.ts';

export const admissionActivities = ({ hub }: ClusterDependencies) => ({
  /** Why no other step may run for this object, if there is a reason. */
  async findRefusal(precondition: Precondition): Promise<Problem | undefined> {
    const cluster = await getIfCurrent(hub, provisionedClusterLifecycle, precondition);
    const keys = { namespace: SYSTEM_NAMESPACE, name: clusterSecretName(cluster.spec, 'ca') };
    const [fleet, account, ca] = await Promise.all([
      hub.list(provisionedClusters),
      hub.get(cloudAccounts, { name: cluster.spec.accountName }),
      hub.get(metadataOf(secrets), keys),
    ]);
    return refusalOf({ cluster, fleet, account, hasKeys: ca !== undefined });
  },
});
