// What the annotations of a ProvisionedCluster ask for, and which workflows must run to answer them.
import type { AccessTask } from '../../../temporal/access-tasks.ts';
import {
  CREDENTIAL_HOLDERS,
  KUBECONFIG_REQUEST_PREFIX,
  rotationAnnotations,
  type CredentialHolder,
} from '../../api/cluster-access.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { digest } from '../../common/digest.ts';
import { isPaused } from '../../runtime/lifecycle.ts';
import { isBuilt, isRestored } from '../provisioned/state.ts';

/** A digest of the holder's latest request for a rotation, if there ever was one. */
export function requestedRotationOf(
  { metadata }: ProvisionedCluster,
  holder: CredentialHolder,
): string | undefined {
  const request = metadata.annotations?.[rotationAnnotations[holder]];
  return request === undefined ? undefined : digest(request);
}

export function isRotationPending(cluster: ProvisionedCluster, holder: CredentialHolder): boolean {
  const requested = requestedRotationOf(cluster, holder);
  return requested !== undefined && requested !== cluster.status?.credentials?.[holder]?.rotation;
}

/** Whether Slipway may change the cluster's credentials outside the cluster's own workflow. */
export const mayChangeCredentials = (cluster: ProvisionedCluster): boolean =>
  isBuilt(cluster) && !isPaused(cluster) && !cluster.metadata.deletionTimestamp;

export function accessTasksOf(cluster: ProvisionedCluster): AccessTask[] {
  const { namespace, name, annotations = {} } = cluster.metadata;
  const tasks = Object.keys(annotations)
    .filter((key) => key.startsWith(KUBECONFIG_REQUEST_PREFIX))
    .map((request): AccessTask => ({ workflow: 'sendKubeconfig', namespace, name, request }));
  if (needsNewCredentials(cluster)) {
    const request = digest(CREDENTIAL_HOLDERS.map((each) => requestedRotationOf(cluster, each)));
    tasks.push({ workflow: 'rotateCredentials', namespace, name, request });
  }
  return tasks;
}

function needsNewCredentials(cluster: ProvisionedCluster): boolean {
  if (!mayChangeCredentials(cluster)) return false;
  // Release 0.3.0 gave the owner no identity. A restore may have dropped the record, and the keys may not be back yet.
  if (!cluster.status?.credentials?.owner) return !isRestored(cluster);
  return CREDENTIAL_HOLDERS.some((holder) => isRotationPending(cluster, holder));
}
