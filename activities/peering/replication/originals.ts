// The consumer's side of a ResourceSlice or a Renew. The copy is written with the consumer's own credential.
import { destinationOf, originOf } from '../../../src/api/liqo-names.ts';
import type { Report } from '../../../src/api/status.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, ignoring } from '../../../src/kube/errors.ts';
import { keyText, type Resource } from '../../../src/kube/objects.ts';
import { openLink, providerNameOf } from '../../../src/peering/peers/link.ts';
import { fetchLinkSecret } from '../../../src/peering/peers/lookups.ts';
import {
  AWAITING_PROVIDER,
  copyMetadataOf,
  hasSameSpec,
  type Replicated,
} from '../../../src/peering/replication/replicated.ts';
import { cancellation } from '../../runtime/boundary.ts';
import type { ObjectContext } from '../common/context.ts';
import { createOrUpdate } from '../common/writes.ts';

const CREDENTIAL_REFUSED: Report = {
  state: 'NotReady',
  reason: 'CredentialRefused',
  message:
    'The provider does not accept the control-plane credential; see the status of the control-plane Identity',
};

export const NO_RIGHTS: Report = {
  state: 'NotReady',
  reason: 'NoRights',
  message:
    "The provider has taken away this consumer's rights; the consumer's Tenant there is drained or deleted",
};

/** The copy as the provider has it, or a report on why there is none. */
export type CopyResult<T> = { copy: T; report?: undefined } | { copy?: undefined; report: Report };

/** Creates the copy, or gives it the spec of the original. */
export async function syncCopy<T extends Replicated>(
  context: ObjectContext<T>,
  kind: Resource<T>,
): Promise<CopyResult<T>> {
  const { scope, object: original } = context;
  const sync = async (provider: KubeClient, namespace: string): Promise<CopyResult<T>> => {
    const metadata = copyMetadataOf(original.metadata, namespace, scope.clusterID);
    const existing = await provider.get(kind, metadata);
    if (existing && originOf(existing) !== scope.clusterID) {
      throw new Stalled(
        'NameTaken',
        `The provider has a ${kind.kind} ${keyText(metadata)} of its own; give this ${kind.kind} another name`,
      );
    }
    if (existing?.metadata.deletionTimestamp) return { report: AWAITING_PROVIDER };
    if (existing && hasSameSpec(original, existing)) return { copy: existing };
    const wanted = { metadata: existing?.metadata ?? metadata, spec: original.spec } as T;
    return { copy: await createOrUpdate(provider, kind, existing, wanted) };
  };
  try {
    return (await withProvider(context, sync)) ?? throwSuperseded();
  } catch (error) {
    if (hasCode(error, 401)) return { report: CREDENTIAL_REFUSED };
    if (hasCode(error, 403)) return { report: NO_RIGHTS };
    throw error;
  }
}

/** A consumer that has no credential or no rights does not wait. Its copies go when its Tenant is drained, or with the Peering. */
export async function deleteCopy<T extends Replicated>(
  context: ObjectContext<T>,
  kind: Resource<T>,
): Promise<void> {
  await withProvider(context, async (provider, namespace) => {
    const copy = await provider.get(kind, { namespace, name: context.object.metadata.name });
    if (copy && originOf(copy) === context.scope.clusterID) {
      await provider.delete(kind, copy.metadata);
    }
  }).catch(ignoring(401, 403));
}

/** Undefined if the consumer has no control-plane kubeconfig for the original's provider. */
export async function withProvider<Result, T extends Replicated>(
  { hub, member, scope, object: original }: ObjectContext<T>,
  work: (provider: KubeClient, namespace: string) => Promise<Result>,
): Promise<Result | undefined> {
  const destination = destinationOf(original);
  const kubeconfig =
    destination && (await fetchLinkSecret(member, destination, original.metadata.namespace));
  if (!kubeconfig) return undefined;
  const { client, namespace } = await openLink(
    hub,
    kubeconfig,
    providerNameOf(scope, kubeconfig),
    scope.cluster.metadata.name,
  );
  try {
    return await work(client.until(cancellation()), namespace);
  } finally {
    client.close();
  }
}
