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
import { SELF } from '../../../src/members/infrastructure/description.ts';
import { inCluster, type Place } from './credentials.ts';
import { memberKeyOf } from './member-key.ts';
import type { Site } from './site.ts';

/** Writes the cluster's Infrastructure on the hub and, if its account asks, in the cluster itself. */
export async function describeCluster(site: Site): Promise<void> {
  const { hub, cluster, account } = site;
  const status = await readDescription(site);
  if ((await fetchCrdOwner(hub, infrastructures)) === 'slipway') {
    await write(hub, memberKeyOf(cluster), cluster, status, 'on the hub');
  }
  await inCluster(site, async (member) => {
    if (!account.spec.publishInfrastructure) return unpublish(member, cluster);
    if ((await fetchCrdOwner(member, infrastructures)) !== 'other') {
      const crd = crdOf(infrastructures);
      await member.applyManifest({
        ...crd,
        metadata: { ...crd.metadata, labels: { ...crd.metadata.labels, ...markOf(cluster.spec) } },
      });
      await untilServed(member, infrastructures);
    }
    return write(member, SELF, cluster, status, 'in the cluster');
  });
}

async function readDescription({
  hub,
  cluster,
  platform,
  provider,
}: Site): Promise<InfrastructureStatus> {
  const status = descriptionOf(cluster, platform);
  if (!provider.completeDescription) return status;
  const stored = await hub.get(infrastructures, memberKeyOf(cluster));
  const platformStatus = provider.completeDescription(
    status.platformStatus,
    stored?.status?.platformStatus,
  );
  return { ...status, platformStatus };
}

export async function forgetDescription({ hub, cluster }: Place): Promise<void> {
  const described = await hub.get(infrastructures, memberKeyOf(cluster));
  if (described && belongsTo(cluster.spec, described)) {
    await hub.delete(infrastructures, described.metadata);
  }
}

async function write(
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
      `Infrastructure ${key.name} ${where} is not Slipway's, so it is left alone; an administrator must delete it, then run "slipway retry"`,
    );
  }
  const described = await client.apply(infrastructures, {
    metadata: { ...key, labels: markOf(cluster.spec) },
    spec: { platformSpec: { type: status.platform } },
  });
  await client.replace(infrastructures, { ...described, status }, 'status');
}

/** The API itself goes, since its mere presence is what charts look for. */
async function unpublish(member: KubeClient, cluster: ProvisionedCluster): Promise<void> {
  const crd = await member
    .get(crds, { name: crdNameOf(infrastructures) })
    .catch((error: unknown) => {
      // Most clusters never had it, and one that is offline should not stall over this.
      if (!(error instanceof UnreachableError)) throw error;
    });
  if (crd && belongsTo(cluster.spec, crd)) await member.delete(crds, crd.metadata);
}
