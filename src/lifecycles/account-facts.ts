import type { CloudAccount } from '../api/cloud-account.ts';
import { infrastructures } from '../api/infrastructure.ts';
import type { ProvisionedCluster } from '../api/provisioned-cluster.ts';
import { digest } from '../digest.ts';
import { SELF } from '../domain/infrastructure.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { referencedVersions } from './harvester-cluster.ts';
import { secretVersions, type HubReader } from './lifecycle.ts';

/** Changes with the account, a cluster's templates, any Secret that they name, or the hub's AWS settings. */
export async function accountVersion(
  { metadata, spec }: CloudAccount,
  { harvester }: Pick<ProvisionedCluster['spec'], 'harvester'>,
  hub: HubReader,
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
