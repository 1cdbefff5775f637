import { registeredName } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';

/** Of its Cluster, and of its Infrastructure. */
export const memberKeyOf = ({ metadata }: ProvisionedCluster): ObjectKey => ({
  name: registeredName(metadata.name, metadata.namespace),
});
