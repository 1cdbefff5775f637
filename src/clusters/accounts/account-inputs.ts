import type { CloudAccount } from '../../api/cloud-account.ts';
import { infrastructures } from '../../api/infrastructure.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { referencedVersions } from '../../cluster-api/harvester-cluster.ts';
import { digest } from '../../common/digest.ts';
import { SELF } from '../../members/infrastructure/description.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';

/** Changes with the account, a cluster's templates, any Secret that they name, or the hub's AWS settings. */
export async function accountVersion(
  { metadata, spec }: CloudAccount,
  { harvester }: Pick<ProvisionedCluster['spec'], 'harvester'>,
  hub: ObjectReader,
): Promise<string> {
  const references = [
    spec.credentialsSecretRef,
    ...(spec.addons ?? []).map(({ secretRef }) => secretRef),
  ];
  const found = await Promise.all(
    references.flatMap((reference) =>
      reference
        ? hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name: reference.name })
        : [],
    ),
  );
  const self = spec.provider === 'AWS' ? await hub.get(infrastructures, SELF) : undefined;
  const fleetSettings = self?.status?.platformStatus?.aws;
  return digest([
    metadata.uid,
    metadata.generation,
    found.map((secret) => secret?.metadata.resourceVersion),
    ...(fleetSettings ? [fleetSettings] : []),
    ...(harvester ? [harvester, await referencedVersions(harvester.cluster, hub)] : []),
  ]);
}
