// A backup may drop a Cluster's status, so its approval and its identity are copied into annotations.
import { recordedClusterIdentityOf, serializeIdentity } from '../../api/cluster-identity.ts';
import {
  stateFromAnnotation,
  stateOf,
  type Cluster,
  type ClusterState,
} from '../../api/cluster.ts';
import { annotations } from '../../api/names.ts';

/** What an administrator has decided. An Offline cluster is still approved. */
export function decisionOnCluster(cluster: Cluster): Exclude<ClusterState, 'Offline'> {
  const state = stateOf(cluster);
  return state === 'Offline' ? 'Approved' : state;
}

/** For a merge patch, in which null removes an annotation. */
export function backupAnnotationsOf(cluster: Cluster): Record<string, string | null> {
  const { name } = cluster.metadata;
  const decision = decisionOnCluster(cluster);
  const identity = recordedClusterIdentityOf(cluster);
  return {
    [annotations.decision]: decision === 'Pending' ? null : `${decision}/${name}`,
    [annotations.identity]: identity ? serializeIdentity(name, identity) : null,
  };
}

export function hasCurrentBackupAnnotations(cluster: Cluster): boolean {
  const { metadata, status } = cluster;
  if (decisionOnCluster(cluster) !== stateFromAnnotation(cluster)) return false;
  const stored = metadata.annotations?.[annotations.identity];
  return !status?.identity || stored === serializeIdentity(metadata.name, status.identity);
}
