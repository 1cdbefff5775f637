// The Secrets that a cluster's owner gets in the claim's namespace. Slipway never reads them. To tell its
// own from another of the same name, it sends a JSON patch that tests for the cluster's label.
import { labels, markOf } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { ApiError, hasCode, ignoring } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { forbiddenByHub } from '../../runtime/forbidden.ts';
import type { ClusterOnHub } from './credentials.ts';

export async function writeOwnerSecret(
  { hub, cluster }: ClusterOnHub,
  name: string,
  texts: Record<string, string>,
): Promise<void> {
  const key = { namespace: cluster.metadata.namespace, name };
  const data = secretData(texts);
  try {
    await hub.create(secrets, { metadata: { ...key, labels: markOf(cluster.spec) }, data });
  } catch (error) {
    if (error instanceof ApiError && error.namespaceIsTerminating) return;
    if (hasCode(error, 403)) throw forbiddenByHub(error);
    if (!hasCode(error, 409)) throw error;
    const updated = await hub
      .patchIf(secrets, key, [testClusterLabel(cluster), { op: 'add', path: '/data', value: data }])
      .catch(ignoring(422));
    if (updated) return;
    throw new Stalled(
      'NameTaken',
      `Secret ${keyText(key)} was not created by Slipway, so it is left alone; rename it, then run "slipway retry"`,
    );
  }
}

export async function deleteOwnerSecret(
  { hub, cluster }: ClusterOnHub,
  name: string,
): Promise<void> {
  const key = { namespace: cluster.metadata.namespace, name };
  const copy = await hub
    .patchIf(secrets, key, [testClusterLabel(cluster)])
    .catch(ignoring(403, 404, 422));
  if (copy) await hub.delete(secrets, copy.metadata);
}

const testClusterLabel = ({ spec }: ProvisionedCluster): object => ({
  op: 'test',
  path: `/metadata/labels/${labels.clusterId.replace('/', '~1')}`,
  value: spec.id,
});
