import type { CloudAccount } from '../api/cloud-account.ts';
import type { ProvisionedCluster } from '../api/provisioned-cluster.ts';
import { digest } from '../digest.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { referencedVersions } from './harvester-cluster.ts';
import { secretVersions, type HubReader } from './lifecycle.ts';

/** Changes when the account or a cluster's templates do, or any Secret that they name. */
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
  return digest([
    metadata.uid,
    metadata.generation,
    found.map((secret) => secret?.metadata.resourceVersion),
    ...(harvester ? [harvester, await referencedVersions(harvester.cluster, hub)] : []),
  ]);
}
