// The changes that OpenShift's operators make to an Infrastructure's `status.platformStatus`.
import { PLATFORMS } from '../../api/constants.ts';
import type { Infrastructure, InfrastructureStatus } from '../../api/infrastructure.ts';
import { required, Stalled } from '../../common/failures.ts';

type PlatformType = (typeof PLATFORMS)[number];

type PlatformStatus = NonNullable<InfrastructureStatus['platformStatus']>;
export type AwsStatus = NonNullable<PlatformStatus['aws']>;
type ServiceEndpoint = NonNullable<AwsStatus['serviceEndpoints']>[number];

/** The fields of `platformStatus` that have both single and listed addresses, by platform. */
const WITH_ADDRESS_LISTS = {
  BareMetal: 'baremetal',
  Nutanix: 'nutanix',
  OpenStack: 'openstack',
  oVirt: 'ovirt',
  VSphere: 'vsphere',
} as const;

/** Strict about characters, because the URL goes into an INI file unescaped. */
const BARE_HTTPS_URL = /^https:\/\/([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?\/?$/i;

export const platformTypeOf = (
  status: Partial<InfrastructureStatus> | undefined,
): PlatformType | undefined => status?.platformStatus?.type || status?.platform || undefined;

const withPlatformStatus = (
  status: InfrastructureStatus,
  change: PlatformStatus,
): InfrastructureStatus => ({
  ...status,
  platformStatus: { ...status.platformStatus, ...change },
});

export const withAws = (status: InfrastructureStatus, change: AwsStatus): InfrastructureStatus =>
  withPlatformStatus(status, { aws: { ...status.platformStatus?.aws, ...change } });

/** Fills in `platformStatus.type` from the older `platform`, and never the reverse. */
export function withPlatformType(status: InfrastructureStatus): InfrastructureStatus {
  const { platform, platformStatus: { type } = {} } = status;
  if (platform && type && platform !== type) {
    throw new Stalled(
      'PlatformMismatch',
      `status.platform is ${platform}, but status.platformStatus.type is ${type}; set status.platform to ${type}`,
    );
  }
  return platform && !type ? withPlatformStatus(status, { type: platform }) : status;
}

/** Copies the AWS endpoints from the spec. If any is invalid, none is copied, and the error names them all. */
export function withEndpointsOfSpec(
  status: InfrastructureStatus,
  { platformSpec }: Infrastructure['spec'],
): InfrastructureStatus {
  if (platformTypeOf(status) !== 'AWS') return status;
  if (platformSpec?.type && platformSpec.type !== 'AWS') {
    throw new Stalled(
      'PlatformMismatch',
      `spec.platformSpec.type is ${platformSpec.type}, but the cluster is on AWS; set it to AWS`,
    );
  }
  const endpoints = platformSpec?.aws?.serviceEndpoints ?? [];
  const problems = describeInvalidEndpoints(endpoints);
  if (problems.length > 0) {
    throw new Stalled(
      'InvalidEndpoints',
      `spec.platformSpec.aws.serviceEndpoints: ${problems.join('; ')}; correct the list`,
    );
  }
  if (endpoints.length === 0 && !status.platformStatus?.aws?.serviceEndpoints) return status;
  const nameOf = ({ name }: ServiceEndpoint): string => required(name, 'the name of an endpoint');
  const sorted = endpoints.toSorted((a, b) => (nameOf(a) < nameOf(b) ? -1 : 1));
  return withAws(status, { serviceEndpoints: sorted.length > 0 ? sorted : undefined });
}

function describeInvalidEndpoints(endpoints: readonly ServiceEndpoint[]): string[] {
  const problems = [];
  const names = new Set<string>();
  for (const [index, { name, url }] of endpoints.entries()) {
    if (!name) problems.push(`[${index}] has no name`);
    else if (names.has(name)) problems.push(`[${index}] repeats the name ${name}`);
    else names.add(name);
    if (!url || !BARE_HTTPS_URL.test(url)) {
      problems.push(
        `[${index}] needs a url that is https://host or https://host:port, with no path or query`,
      );
    }
  }
  return problems;
}

/**
 * Makes each single address agree with its list. If they differ the list wins, and `overruled` has a
 * message for the single address that was lost.
 */
export function withSyncedAddresses(status: InfrastructureStatus): {
  status: InfrastructureStatus;
  overruled: string[];
} {
  const [, key] =
    Object.entries(WITH_ADDRESS_LISTS).find(([type]) => type === platformTypeOf(status)) ?? [];
  const addresses = key && status.platformStatus?.[key];
  if (!addresses) return { status, overruled: [] };
  const next = { ...addresses };
  const overruled = [];
  for (const field of ['apiServerInternalIP', 'ingressIP'] as const) {
    const single = addresses[field];
    const list = addresses[`${field}s`] ?? [];
    const [first] = list;
    if (first) next[field] = first;
    else if (single) next[`${field}s`] = [single];
    if (first && single && !list.includes(single)) {
      overruled.push(`${field} was ${single}, which is not in ${field}s, and is now ${first}`);
    }
  }
  return { status: withPlatformStatus(status, { [key]: next }), overruled };
}
