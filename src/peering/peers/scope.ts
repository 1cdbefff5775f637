import { clusters, type Cluster } from '../../api/cluster.ts';
import { crdNameOf } from '../../api/kinds.ts';
import { annotationOf, LIQO_NAMESPACE, peeringMarks } from '../../api/liqo-names.ts';
import { tenants } from '../../api/liqo.ts';
import { isManagedBySlipway } from '../../api/names.ts';
import { DEFAULT_LIFETIME_SECONDS, type PeeringSettings } from '../../api/peering-settings.ts';
import { peerings, type Peering } from '../../api/peering.ts';
import { configMaps, crds, type ConfigMap } from '../../kube/builtin.ts';
import { metadataOf, type KubeObject, type Resource } from '../../kube/objects.ts';
import type { HostCluster, ObjectReader } from '../../runtime/readers.ts';

export type PeerRole = 'consumer' | 'provider';

/** A member in which Slipway does the work of Liqo's controllers, with what the hub knows about it. */
export interface PeerScope {
  cluster: Cluster;
  clusterID: string;
  settings: PeeringSettings;
  /** The Peerings that name this member as consumer or as provider. */
  peerings: Peering[];
}

/** The settings that a provider puts into one consumer's credentials. */
export interface CredentialSettings {
  lifetimeSeconds: number;
  apiServer?: string;
  caData?: string;
}

export const CLUSTER_ID_LABEL = { 'app.kubernetes.io/name': 'clusterid-configmap' };

const clusterIdConfigMaps: Resource<ConfigMap> = {
  ...configMaps,
  labelSelector: Object.entries(CLUSTER_ID_LABEL).flat().join('='),
};
const crdMetadata = metadataOf(crds);

export const peeringSettingsOf = ({ spec }: Cluster): PeeringSettings =>
  spec?.peering ?? { enabled: false, namespace: LIQO_NAMESPACE };

export const listClusterIdConfigMaps = (
  member: ObjectReader,
  cluster: Cluster,
): Promise<ConfigMap[]> =>
  member.list(clusterIdConfigMaps, { namespace: peeringSettingsOf(cluster).namespace });

/** True if Liqo installed the Tenant CRD, or if Liqo was installed after Slipway's CRDs. */
export async function detectLiqo(member: ObjectReader): Promise<boolean> {
  const [tenantCrd, liqoOnlyCrd] = await Promise.all(
    [crdNameOf(tenants), 'foreignclusters.core.liqo.io'].map((name) =>
      member.get(crdMetadata, { name }),
    ),
  );
  return liqoOnlyCrd !== undefined || (tenantCrd !== undefined && !isManagedBySlipway(tenantCrd));
}

/** Undefined if the member runs Liqo, or was not prepared for peering under this Cluster's name. */
export async function fetchPeerScope(
  hub: ObjectReader,
  { cluster: name, reader: member }: HostCluster,
): Promise<PeerScope | undefined> {
  const cluster = await hub.get(clusters, { name });
  if (!cluster) return undefined;
  const [[idConfigMap], runsLiqo, allPeerings] = await Promise.all([
    listClusterIdConfigMaps(member, cluster),
    detectLiqo(member),
    hub.list(peerings),
  ]);
  const clusterID = idConfigMap?.data?.CLUSTER_ID;
  if (!clusterID || runsLiqo || annotationOf(idConfigMap, peeringMarks.registeredAs) !== name) {
    return undefined;
  }
  return {
    cluster,
    clusterID,
    settings: peeringSettingsOf(cluster),
    peerings: allPeerings.filter(({ spec }) => spec.consumer === name || spec.provider === name),
  };
}

/** The Peering between this member and the cluster `peerID`, in which that other cluster has `role`. */
export function findPeering(
  scope: PeerScope,
  role: PeerRole,
  peerID: string | undefined,
): Peering | undefined {
  if (peerID === undefined) return undefined;
  return scope.peerings.find(
    ({ spec, status }) =>
      spec[role] !== scope.cluster.metadata.name && status?.[role]?.clusterID === peerID,
  );
}

/**
 * Undefined unless an administrator allows the member to deal with the object's peer, through
 * `spec.peering.enabled` or a Peering. An object that is being deleted is cleaned up in any case.
 */
export async function fetchScopeIfAllowed(
  { metadata }: KubeObject,
  peer: { role: PeerRole; clusterID: string | undefined },
  hub: ObjectReader,
  host: HostCluster,
): Promise<PeerScope | undefined> {
  const scope = await fetchPeerScope(hub, host);
  if (!scope) return undefined;
  const isAllowed =
    scope.settings.enabled ||
    metadata.deletionTimestamp !== undefined ||
    findPeering(scope, peer.role, peer.clusterID) !== undefined;
  return isAllowed ? scope : undefined;
}

/** A provider that lists no `trustedKeys` accepts every key. */
export const isTrustedKey = ({ settings }: PeerScope, fingerprint: string): boolean =>
  settings.trustedKeys?.includes(fingerprint) ?? true;

/** The fields of the Peering override those of the provider's Cluster. */
export function credentialSettingsFor(scope: PeerScope, consumer: string): CredentialSettings {
  const merged = { ...scope.settings, ...findPeering(scope, 'consumer', consumer)?.spec };
  return {
    lifetimeSeconds: merged.certificateLifetimeSeconds ?? DEFAULT_LIFETIME_SECONDS,
    apiServer: merged.apiServer,
    caData: merged.caData,
  };
}
