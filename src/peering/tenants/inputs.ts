import { liqoLabels, peerOf } from '../../api/liqo-names.ts';
import type { Tenant } from '../../api/liqo.ts';
import { reportFromConditions } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { CacheReaders, HostCluster, ObjectReader } from '../../runtime/readers.ts';
import {
  fetchCredentialRecord,
  matchesRecord,
  readCredentialFingerprint,
} from '../peers/credential-records.ts';
import {
  consumerOf,
  fetchTenant,
  listNonceSecrets,
  listTenantNamespaces,
} from '../peers/lookups.ts';
import { nonceOf } from '../peers/nonces.ts';
import { fetchPeerScope, fetchScopeIfAllowed } from '../peers/scope.ts';
import { requiresHandshake, tenantConditionOf, type TenantCondition } from './spec.ts';

export interface TenantInputs {
  namespace: string;
  /** `spec.clusterID`. */
  consumerID?: string;
  /** The label `liqo.io/remote-cluster-id`. If it is absent, the value that the workflow will give it. */
  peerLabel?: string;
  providerID: string;
  condition: TenantCondition;
  requiresHandshake: boolean;
  usesIam: boolean;
  /** The namespaces that are labelled for this consumer. */
  tenantNamespaces: string[];
  /** The name of another Tenant in this namespace that already represents the consumer. */
  duplicateOf?: string;
  noncesFingerprint?: string;
  credentialFingerprint?: string;
}

export async function readTenantInputs(
  tenant: Tenant,
  hub: ObjectReader,
  host: HostCluster,
): Promise<TenantInputs | undefined> {
  const { namespace, name } = tenant.metadata;
  const condition = tenantConditionOf(tenant);
  // A Tenant can be drained even when its Peering is gone, so that the provider can always take its rights away.
  const scope = await (condition === 'Drained'
    ? fetchPeerScope(hub, host)
    : fetchScopeIfAllowed(tenant, { role: 'consumer', clusterID: consumerOf(tenant) }, hub, host));
  if (!scope) return undefined;

  const consumer = tenant.spec?.clusterID;
  const ownFields = {
    namespace,
    consumerID: consumer,
    peerLabel: peerOf(tenant) ?? consumer,
    providerID: scope.clusterID,
    condition,
    requiresHandshake: requiresHandshake(tenant),
    usesIam: scope.settings.eks !== undefined,
  };
  if (!consumer) return { ...ownFields, tenantNamespaces: [] };

  const [labelled, active, nonces, credentialFingerprint] = await Promise.all([
    listTenantNamespaces(host.reader, consumer),
    fetchTenant(host.reader, consumer, namespace),
    listNonceSecrets(host.reader, liqoLabels.nonce, { namespace, peer: consumer }),
    readCredentialFingerprint(hub, host.reader, scope, { consumer }, namespace),
  ]);
  return {
    ...ownFields,
    tenantNamespaces: labelled.map(({ metadata }) => metadata.name).toSorted(),
    duplicateOf: active?.metadata.name === name ? undefined : active?.metadata.name,
    noncesFingerprint: digest(
      Object.fromEntries(nonces.map((secret) => [secret.metadata.name, nonceOf(secret) ?? null])),
    ),
    credentialFingerprint,
  };
}

/** A Ready Tenant has drifted if its status does not hold the credential that is in the record. */
export async function findTenantDrift(
  tenant: Tenant,
  _caches: CacheReaders,
  { reader: member }: HostCluster,
): Promise<string | undefined> {
  const { metadata, status } = tenant;
  const consumer = consumerOf(tenant);
  const isReady = reportFromConditions(status?.conditions)?.state === 'Ready';
  if (!consumer || !isReady || !requiresHandshake(tenant)) return undefined;
  const record = await fetchCredentialRecord(member, { consumer }, metadata.namespace);
  if (matchesRecord(status?.authParams, record)) return undefined;
  return digest({ recordVersion: record?.metadata.resourceVersion });
}
