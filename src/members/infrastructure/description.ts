import { PLATFORMS } from '../../api/constants.ts';
import type { Infrastructure, InfrastructureStatus } from '../../api/infrastructure.ts';
import { labels } from '../../api/names.ts';
import { Stalled } from '../../common/failures.ts';

type Platform = (typeof PLATFORMS)[number];

/** The name of the Infrastructure by which a cluster describes itself. */
export const SELF = { name: 'cluster' };
export const CLOUD_CONFIG = { namespace: 'openshift-config-managed', name: 'kube-cloud-config' };
export const CLOUD_CONFIG_SOURCES = 'openshift-config';
export const INSTALL_CONFIG = { namespace: 'kube-system', name: 'cluster-config-v1' };

type Status = InfrastructureStatus;
type PlatformStatus = NonNullable<Status['platformStatus']>;
export type AwsStatus = NonNullable<PlatformStatus['aws']>;

/** The members of `platformStatus` that have both single and listed addresses. */
const WITH_ADDRESS_LISTS = {
  BareMetal: 'baremetal',
  Nutanix: 'nutanix',
  OpenStack: 'openstack',
  oVirt: 'ovirt',
  VSphere: 'vsphere',
} as const;

export const platformOf = (status: Partial<Status> | undefined): Platform | undefined =>
  status?.platformStatus?.type || status?.platform || undefined;

const withPlatformStatus = (status: Status, change: PlatformStatus): Status => ({
  ...status,
  platformStatus: { ...status.platformStatus, ...change },
});

export const withAws = (status: Status, change: AwsStatus): Status =>
  withPlatformStatus(status, { aws: { ...status.platformStatus?.aws, ...change } });

/** Fills in the newer field from the older, and never the reverse. */
export function withPlatformType(status: Status): Status {
  const { platform, platformStatus: { type } = {} } = status;
  if (platform && type && platform !== type) {
    throw new Stalled(
      'PlatformMismatch',
      `status.platform is ${platform}, but status.platformStatus.type is ${type}; set status.platform to ${type}`,
    );
  }
  return platform && !type ? withPlatformStatus(status, { type: platform }) : status;
}

/** One bad entry holds back the whole list, and all are named at once. */
export function withEndpointsOfSpec(
  status: Status,
  { platformSpec }: Infrastructure['spec'],
): Status {
  if (platformOf(status) !== 'AWS') return status;
  if (platformSpec?.type && platformSpec.type !== 'AWS') {
    throw new Stalled(
      'PlatformMismatch',
      `spec.platformSpec.type is ${platformSpec.type}, but the cluster is on AWS; set it to AWS`,
    );
  }
  const endpoints = platformSpec?.aws?.serviceEndpoints ?? [];
  const faults = endpoints.flatMap(({ name, url }, index) =>
    [
      !name && 'has no name',
      name &&
        endpoints.findIndex((other) => other.name === name) < index &&
        `repeats the name ${name}`,
      !isBareHttps(url) &&
        'needs a url that is https://host or https://host:port, with no path or query',
    ].flatMap((fault) => (fault ? `[${index}] ${fault}` : [])),
  );
  if (faults.length > 0) {
    throw new Stalled(
      'InvalidEndpoints',
      `spec.platformSpec.aws.serviceEndpoints: ${faults.join('; ')}; correct the list`,
    );
  }
  if (endpoints.length === 0 && !status.platformStatus?.aws?.serviceEndpoints) return status;
  const sorted = endpoints.toSorted((a, b) => ((a.name ?? '') < (b.name ?? '') ? -1 : 1));
  return withAws(status, { serviceEndpoints: sorted.length > 0 ? sorted : undefined });
}

/** Strict about characters, since the URL goes into an INI file as it is. */
const isBareHttps = (url = ''): boolean =>
  /^https:\/\/([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?\/?$/i.test(url);

/** The list wins. `overruled` tells of each single address that was lost that way. */
export function withAddressesInStep(status: Status): { status: Status; overruled: string[] } {
  const [, key] =
    Object.entries(WITH_ADDRESS_LISTS).find(([type]) => type === platformOf(status)) ?? [];
  const member = key && status.platformStatus?.[key];
  if (!member) return { status, overruled: [] };
  const next = { ...member };
  const overruled = [];
  for (const field of ['apiServerInternalIP', 'ingressIP'] as const) {
    const [single, list = []] = [member[field], member[`${field}s`]];
    const [first] = list;
    if (first) next[field] = first;
    else if (single) next[`${field}s`] = [single];
    if (first && single && !list.includes(single)) {
      overruled.push(`${field} was ${single}, which is not in ${field}s, and is now ${first}`);
    }
  }
  return { status: withPlatformStatus(status, { [key]: next }), overruled };
}

/** For a Cluster. A member may run a later OpenShift, whose values this one does not know. */
export function placementLabels(
  status: Partial<Status> | undefined,
): Record<string, string> | undefined {
  const platform = platformOf(status);
  if (!status || !platform) return undefined;
  const topology = (value = 'HighlyAvailable'): string =>
    /^[A-Za-z]{1,63}$/.test(value) ? value : 'Unknown';
  return {
    [labels.platform]: PLATFORMS.includes(platform) ? platform : 'None',
    [labels.controlPlaneTopology]: topology(status.controlPlaneTopology),
    [labels.infrastructureTopology]: topology(status.infrastructureTopology),
  };
}
