import { infrastructures, type InfrastructureStatus } from '../../../src/api/infrastructure.ts';
import { crdNameOf } from '../../../src/api/kinds.ts';
import { belongsTo, markOf } from '../../../src/api/names.ts';
import type { ProvisionedCluster } from '../../../src/api/provisioned-cluster.ts';
import { descriptionOf } from '../../../src/clusters/blueprint/description.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { fetchCrdOwner, untilServed } from '../../../src/install/installed-crds.ts';
import { crds } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { UnreachableError } from '../../../src/kube/errors.ts';
import type { ObjectKey } from '../../../src/kube/objects.ts';
import { OWN_INFRASTRUCTURE } from '../../../src/members/infrastructure/names.ts';
import type { ClusterScope } from './cluster-scope.ts';
import { withClusterClient, type ClusterOnHub } from './credentials.ts';
import { memberKeyOf } from './member-key.ts';

/** Writes the cluster's Infrastructure on the hub and, if its account asks for that, in the cluster itself. */
export async function describeCluster(scope: ClusterScope): Promise<void> {
  const { hub, cluster, account } = scope;
  const status = await readDescription(scope);
  if ((await fetchCrdOwner(hub, infrastructures)) === 'slipway') {
    await writeDescription(hub, memberKeyOf(cluster), cluster, status, 'on the hub');
  }
  await withClusterClient(scope, async (member) => {
    if (!account.spec.publishInfrastructure) return unpublish(member, cluster);
    if ((await fetchCrdOwner(member, infrastructures)) !== 'other') {
      const crd = crdOf(infrastructures);
      await member.applyManifest({
        ...crd,
        metadata: { ...crd.metadata, labels: { ...crd.metadata.labels, ...markOf(cluster.spec) } },
      });
      await untilServed(member, infrastructures);
    }
    return writeDescription(member, OWN_INFRASTRUCTURE, cluster, status, 'in the cluster');
  });
}

async function readDescription({
  hub,
  cluster,
  platform,
  provider,
}: ClusterScope): Promise<InfrastructureStatus> {
  const status = descriptionOf(cluster, platform);
  if (!provider.completeDescription) return status;
  const stored = await hub.get(infrastructures, memberKeyOf(cluster));
  const platformStatus = provider.completeDescription(
    status.platformStatus,
    stored?.status?.platformStatus,
  );
  return { ...status, platformStatus };
}

export async function removeDescription({ hub, cluster }: ClusterOnHub): Promise<void> {
  const described = await hub.get(infrastructures, memberKeyOf(cluster));
  if (described && belongsTo(cluster.spec, described)) {
    await hub.delete(infrastructures, described.metadata);
  }
}

async function writeDescription(
  client: KubeClient,
  key: ObjectKey,
  cluster: ProvisionedCluster,
  status: InfrastructureStatus,
  where: string,
): Promise<void> {
  const existing = await client.get(infrastructures, key);
  if (existing && !belongsTo(cluster.spec, existing)) {
    throw new Stalled(
      'NameTaken',
      `Infrastructure ${key.name} ${where} was not created by Slipway, so it is left alone; an administrator must delete it, then run "slipway retry"`,
    );
  }
  const described = await client.apply(infrastructures, {
    metadata: { ...key, labels: markOf(cluster.spec) },
    spec: { platformSpec: { type: status.platform } },
  });
  await client.replace(infrastructures, { ...described, status }, 'status');
}

/** Deletes the CRD and not only the object, because charts test whether the API exists. */
async function unpublish(member: KubeClient, cluster: ProvisionedCluster): Promise<void> {
  const crd = await member
    .get(crds, { name: crdNameOf(infrastructures) })
    .catch((error: unknown) => {
      // Most clusters never had the CRD, so an offline cluster should not stall here.
      if (!(error instanceof UnreachableError)) throw error;
    });
  if (crd && belongsTo(cluster.spec, crd)) await member.delete(crds, crd.metadata);
}
