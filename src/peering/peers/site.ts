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

/** A member in which Slipway answers the four kinds. */
export interface Site {
  cluster: Cluster;
  id: string;
  settings: PeeringSettings;
  /** Those that name it, on either side. */
  peerings: Peering[];
}

/** What a provider puts into one consumer's credentials. */
export interface Terms {
  lifetimeSeconds: number;
  apiServer?: string;
  caData?: string;
}

export const CLUSTER_ID_LABEL = { 'app.kubernetes.io/name': 'clusterid-configmap' };

const clusterIds: Resource<ConfigMap> = {
  ...configMaps,
  labelSelector: Object.entries(CLUSTER_ID_LABEL).flat().join('='),
};
const crdMetadata = metadataOf(crds);

export const settingsOf = ({ spec }: Cluster): PeeringSettings =>
  spec?.peering ?? { enabled: false, namespace: LIQO_NAMESPACE };

const involves = ({ spec }: Peering, cluster: string): boolean =>
  spec.consumer === cluster || spec.provider === cluster;

export const clusterIdsIn = (member: ObjectReader, cluster: Cluster): Promise<ConfigMap[]> =>
  member.list(clusterIds, { namespace: settingsOf(cluster).namespace });

/** Liqo installed the Tenant CRD, or was installed over Slipway's. */
export async function runsLiqo(member: ObjectReader): Promise<boolean> {
  const [tenantCrd, liqoOnly] = await Promise.all(
    [crdNameOf(tenants), 'foreignclusters.core.liqo.io'].map((name) =>
      member.get(crdMetadata, { name }),
    ),
  );
  return liqoOnly !== undefined || (tenantCrd !== undefined && !isManagedBySlipway(tenantCrd));
}

/** Undefined unless the member was prepared for peering under this name, and does not run Liqo. */
export async function siteOf(
  hub: ObjectReader,
  { cluster: name, member }: HostCluster,
): Promise<Site | undefined> {
  const cluster = await hub.get(clusters, { name });
  if (!cluster) return undefined;
  const [[record], isLiqos, all] = await Promise.all([
    clusterIdsIn(member, cluster),
    runsLiqo(member),
    hub.list(peerings),
  ]);
  const id = record?.data?.CLUSTER_ID;
  if (!id || isLiqos || annotationOf(record, peeringMarks.registeredAs) !== name) return undefined;
  return {
    cluster,
    id,
    settings: settingsOf(cluster),
    peerings: all.filter((peering) => involves(peering, name)),
  };
}

type Role = 'consumer' | 'provider';

/** The Peering in which the cluster of this ID has this role, and the site the other. */
export const peeringWith = (
  { cluster, peerings: named }: Site,
  role: Role,
  id: string | undefined,
): Peering | undefined =>
  named.find(
    ({ spec, status }) =>
      spec[role] !== cluster.metadata.name && id !== undefined && status?.[role]?.clusterID === id,
  );

/** The site, if an administrator has let it deal with an object's peer. Cleaning up needs no leave. */
export async function siteFor(
  { metadata }: KubeObject,
  { consumer, provider }: Partial<Record<Role, string>>,
  hub: ObjectReader,
  home: HostCluster,
): Promise<Site | undefined> {
  const site = await siteOf(hub, home);
  if (!site || site.settings.enabled || metadata.deletionTimestamp) return site;
  return (
    (peeringWith(site, 'consumer', consumer) ?? peeringWith(site, 'provider', provider)) && site
  );
}

export const isTrusted = ({ settings }: Site, fingerprint: string): boolean =>
  settings.trustedKeys?.includes(fingerprint) ?? true;

export function termsFor(site: Site, consumer: string | undefined): Terms {
  const {
    certificateLifetimeSeconds = DEFAULT_LIFETIME_SECONDS,
    apiServer,
    caData,
  } = {
    ...site.settings,
    ...peeringWith(site, 'consumer', consumer)?.spec,
  };
  return { lifetimeSeconds: certificateLifetimeSeconds, apiServer, caData };
}
