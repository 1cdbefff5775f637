// How the objects that are made on the hub for a ProvisionedCluster are named and marked.
import type { ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import { labels, registeredName } from '../../src/domain/names.ts';
import type { KubeObject, ObjectKey } from '../../src/kube/objects.ts';

/** Of its Cluster, and of its Infrastructure. */
export const memberKeyOf = ({ metadata }: ProvisionedCluster): ObjectKey => ({
  name: registeredName(metadata.name, metadata.namespace),
});

export const markOf = ({ spec }: ProvisionedCluster): Record<string, string> => ({
  [labels.clusterId]: spec.id,
});

export const isMarked = ({ metadata }: KubeObject, { spec }: ProvisionedCluster): boolean =>
  metadata.labels?.[labels.clusterId] === spec.id;
