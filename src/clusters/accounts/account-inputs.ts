import type { CloudAccount } from '../../api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { configMapVersions, secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import type { Blueprint } from '../blueprint/blueprint.ts';

/** Named fields that change with the account's spec, and with any Secret or ConfigMap that it names. */
export async function readAccountInputs({ metadata, spec }: CloudAccount, hub: ObjectReader) {
  const addons = spec.addons ?? [];
  const references: ({ kind?: string; name: string } | undefined)[] = [
    spec.credentialsSecretRef,
    ...addons.map(({ secretRef }) => secretRef),
    ...addons.flatMap(({ source }) => source?.helm?.valuesFrom ?? []),
  ];
  const secrets = await Promise.all(
    references
      .filter((reference) => reference !== undefined)
      .map(({ kind, name }) =>
        hub.get(kind === 'ConfigMap' ? configMapVersions : secretVersions, {
          namespace: SYSTEM_NAMESPACE,
          name,
        }),
      ),
  );
  return {
    uid: metadata.uid,
    generation: metadata.generation,
    secretVersions: secrets.map((secret) => secret?.metadata.resourceVersion),
  };
}

/** A digest that changes with a cluster's account, its Secrets, and whatever else its platform reads on the hub. */
export const readAccountVersion = async (
  { cluster, account, platform }: Blueprint,
  hub: ObjectReader,
): Promise<string> =>
  digest([
    await readAccountInputs(account, hub),
    await platform.readClusterInputs?.(cluster.spec, hub),
  ]);
