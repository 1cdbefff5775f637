import { destinationOf, labelOf, liqoLabels, peerOf } from '../../api/liqo-names.ts';
import type { Tenant } from '../../api/liqo.ts';
import type { State } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { Resource } from '../../kube/objects.ts';
import {
  CacheNotSynced,
  type CacheReaders,
  type HostCluster,
  type ObjectReader,
} from '../../runtime/readers.ts';
import { providerNameOf, remoteNamespaceOf } from '../peers/link.ts';
import { fetchLinkSecret, fetchNamespacePeer, fetchTenant } from '../peers/lookups.ts';
import { fetchPeerScope, fetchScopeIfAllowed, type PeerScope } from '../peers/scope.ts';
import { tenantConditionOf, type TenantCondition } from '../tenants/spec.ts';
import { consumerOfCopy, hasSameSpec, specProviderOf, type Replicated } from './replicated.ts';

export interface OriginalInputs {
  role: 'original';
  namespace: string;
  /** The provider that the replication labels name. Absent unless both labels are set. */
  destination?: string;
  /** The provider that any label or the spec names. */
  namedProvider?: string;
  /** The version of the control-plane kubeconfig for the destination. Absent if there is no such kubeconfig. */
  linkVersion?: string;
}

export interface CopyInputs {
  role: 'copy';
  namespace: string;
  /** The peer whose tenant namespace the copy is in. */
  namespacePeer?: string;
  /** The label `liqo.io/originID`. */
  consumerID: string;
  specConsumerID?: string;
  providerID: string;
  specProviderID?: string;
  /** The condition of the consumer's Tenant. Absent if there is no accepted Tenant, or it is being deleted. */
  tenantCondition?: TenantCondition;
}

export async function readOriginalInputs(
  original: Replicated,
  hub: ObjectReader,
  host: HostCluster,
): Promise<OriginalInputs | undefined> {
  const { namespace } = original.metadata;
  const destination = destinationOf(original);
  const namedProvider =
    labelOf(original, liqoLabels.destination) ?? peerOf(original) ?? specProviderOf(original);
  const scope = await fetchScopeIfAllowed(
    original,
    { role: 'provider', clusterID: namedProvider },
    hub,
    host,
  );
  if (!scope) return undefined;
  const link = destination ? await fetchLinkSecret(host.reader, destination, namespace) : undefined;
  return {
    role: 'original',
    namespace,
    destination,
    namedProvider,
    linkVersion: link?.metadata.resourceVersion,
  };
}

/** The Tenant is returned apart from the inputs because it may hold a secret. */
export async function readCopyInputs(
  copy: Replicated,
  scope: PeerScope,
  provider: ObjectReader,
): Promise<{ inputs: CopyInputs; tenant?: Tenant }> {
  const { namespace } = copy.metadata;
  const consumerID = consumerOfCopy(copy);
  const [namespacePeer, found] = await Promise.all([
    fetchNamespacePeer(provider, namespace),
    fetchTenant(provider, consumerID, namespace),
  ]);
  const isAccepted = found?.status?.tenantNamespace && !found.metadata.deletionTimestamp;
  const tenant = isAccepted ? found : undefined;
  const inputs: CopyInputs = {
    role: 'copy',
    namespace,
    namespacePeer,
    consumerID,
    specConsumerID: copy.spec?.consumerClusterID,
    providerID: scope.clusterID,
    specProviderID: specProviderOf(copy),
    tenantCondition: tenant && tenantConditionOf(tenant),
  };
  return { inputs, tenant };
}

interface CopyComparison<T extends Replicated> {
  kind: Resource<T>;
  /** The state that the original's status shows. */
  state: State | undefined;
  /** Whether the original shows everything that is in the status of its copy. */
  showsAnswerOf(copy: T, provider: ObjectReader): boolean | Promise<boolean>;
  /** The part of the answer that is in another object, and so can change while the copy's version does not. */
  fetchRestOfAnswer?(copy: T, provider: ObjectReader): Promise<object>;
}

/** An original has drifted if its copy is missing, has another spec, or has an answer that the original lacks. */
export async function findOriginalDrift<T extends Replicated>(
  original: T,
  caches: CacheReaders,
  host: HostCluster,
  comparison: CopyComparison<T>,
): Promise<string | undefined> {
  const { name, namespace, resourceVersion } = original.metadata;
  const destination = destinationOf(original);
  if (!destination) return undefined;
  const link = await fetchLinkSecret(host.reader, destination, namespace);
  const scope = await fetchPeerScope(caches.hub, host);
  if (!link || !scope) return undefined;
  let provider: ObjectReader;
  let copy: T | undefined;
  try {
    provider = caches.through(host.cluster, link, providerNameOf(scope, link));
    copy = await provider.get(comparison.kind, { name, namespace: remoteNamespaceOf(link) });
  } catch (error) {
    if (!(error instanceof CacheNotSynced) || !error.isOutage) throw error;
    // The workflow runs once, so that the status reports the outage.
    return comparison.state === 'NotReady' ? undefined : digest({ isProviderReachable: false });
  }
  if (copy && hasSameSpec(original, copy) && (await comparison.showsAnswerOf(copy, provider))) {
    return undefined;
  }
  return digest({
    originalVersion: resourceVersion,
    copyVersion: copy?.metadata.resourceVersion,
    restOfAnswer: copy && (await comparison.fetchRestOfAnswer?.(copy, provider)),
  });
}
