import type { CloudAccount } from '../api/cloud-account.ts';
import { digest } from '../digest.ts';
import { SYSTEM_NAMESPACE } from '../domain/names.ts';
import { secretVersions, type HubReader } from './lifecycle.ts';

/** Changes when the account or any Secret that it names does. */
export async function accountVersion(
  { metadata, spec }: CloudAccount,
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
  ]);
}
