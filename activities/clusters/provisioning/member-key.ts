import { registeredName } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';

/** The key of the Cluster, and of the Infrastructure, that the hub has for a ProvisionedCluster. */
export const memberKeyOf = ({ metadata }: ProvisionedCluster): ObjectKey => ({
  name: registeredName(metadata.name, metadata.namespace),
});
