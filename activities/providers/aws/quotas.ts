// Compares what a cluster needs with the region's quotas. A quota that AWS does not reveal is not
// checked, and what may not count toward one is left out, so that no cluster is refused that would fit.
import {
  paginateDescribeInstances,
  paginateDescribeNatGateways,
  type Instance,
} from '@aws-sdk/client-ec2';
import { ServiceQuotas } from '@aws-sdk/client-service-quotas';
import { groupsOf } from '../../../src/clusters/pools/groups.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { machinesNeeded } from '../capacity.ts';
import { collectPages, ignoreUnavailable, isOwnToken, toFilters } from './calls.ts';
import { fetchInstanceType } from './lookups.ts';
import type { AwsSession } from './session.ts';
import { machineSettingsOf } from './settings.ts';
import { keepOwn, type Tagged } from './tags.ts';

interface Quota {
  service: 'ec2' | 'vpc';
  code: string;
  /** What it counts, in the plural. */
  unit: string;
}

interface VcpuQuota extends Quota {
  families: string[];
  isSpot: boolean;
}

interface Limit {
  value: number;
  /** The AWS account that the quota applies to, if AWS says so. */
  accountId?: string;
}

const VPCS: Quota = { service: 'vpc', code: 'L-F678F1CE', unit: 'VPCs' };
const GATEWAYS: Quota = { service: 'vpc', code: 'L-A4707A72', unit: 'internet gateways' };
const ADDRESSES: Quota = { service: 'ec2', code: 'L-0263D0A3', unit: 'Elastic IPs' };
const NAT_GATEWAYS: Quota = { service: 'vpc', code: 'L-FE5A380F', unit: 'NAT gateways' };
export const RULES_PER_GROUP: Quota = { service: 'vpc', code: 'L-0EA8095F', unit: 'rules' };

/** A family is the letters that an instance type starts with. Spot instances have quotas of their own. */
const VCPU_QUOTAS = [
  {
    name: 'standard',
    onDemand: 'L-1216C47A',
    spot: 'L-34B43A08',
    families: ['a', 'c', 'd', 'h', 'i', 'im', 'is', 'm', 'r', 't', 'z'],
  },
  { name: 'G and VT', onDemand: 'L-DB2E81BA', spot: 'L-3819A6DF', families: ['g', 'gr', 'vt'] },
  { name: 'P', onDemand: 'L-417A185B', spot: 'L-7212CCBC', families: ['p'] },
].flatMap(({ name, onDemand, spot, families }): VcpuQuota[] => [
  { service: 'ec2', code: onDemand, unit: `vCPUs of ${name} instances`, families, isSpot: false },
  { service: 'ec2', code: spot, unit: `vCPUs of ${name} spot instances`, families, isSpot: true },
]);

export async function fetchLimit(aws: AwsSession, quota: Quota): Promise<Limit | undefined> {
  const quotas = aws.createClient(ServiceQuotas, 'servicequotas');
  const answer = await quotas
    .getServiceQuota({ ServiceCode: quota.service, QuotaCode: quota.code })
    .catch(ignoreUnavailable(aws))
    .finally(() => quotas.destroy());
  const { Value, QuotaArn } = answer?.Quota ?? {};
  return Value === undefined ? undefined : { value: Value, accountId: QuotaArn?.split(':')[4] };
}

/** `others` is what everything but this cluster uses, so that a repeated check does not count the cluster twice. */
function checkRoom(
  { settings, account }: AwsSession,
  { service, code, unit }: Quota,
  { needed, others, limit, place = settings.region, purpose = '' }: Usage,
): void {
  if (others + needed <= limit) return;
  throw new Stalled(
    'QuotaExceeded',
    `${place} allows CloudAccount ${account.metadata.name} ${limit} ${unit}, of which ${others} are in use, and the cluster needs ${needed}${purpose}; free some, or raise quota ${code} of service ${service}, then run "slipway retry"`,
  );
}

interface Usage {
  needed: number;
  others: number;
  limit: number;
  place?: string;
  /** Follows the number that is needed, in the message. */
  purpose?: string;
}

/** For a cluster that gets a VPC of its own, with a NAT gateway in each of `natZones`. */
export async function checkNetworkQuotas(aws: AwsSession, natZones: string[]): Promise<void> {
  const { ec2 } = aws;
  await checkRegionalQuota(aws, VPCS, 1, async () => (await ec2.describeVpcs({})).Vpcs);
  await checkRegionalQuota(
    aws,
    GATEWAYS,
    1,
    async () => (await ec2.describeInternetGateways({})).InternetGateways,
  );
  // Addresses from the account's own pools do not count, nor those that AWS manages for a service.
  await checkRegionalQuota(aws, ADDRESSES, natZones.length, async () =>
    (await ec2.describeAddresses({})).Addresses?.filter(
      ({ PublicIpv4Pool = 'amazon', ServiceManaged }) =>
        PublicIpv4Pool === 'amazon' && !ServiceManaged,
    ),
  );
  await checkNatQuota(aws, natZones);
}

const notOwn = <T extends Tagged>(aws: AwsSession, found: T[]): T[] =>
  found.filter((resource) => keepOwn(aws, [resource]).length === 0);

async function checkRegionalQuota(
  aws: AwsSession,
  quota: Quota,
  needed: number,
  list: () => Promise<(Tagged & { OwnerId?: string })[] | undefined>,
): Promise<void> {
  const limit = await fetchLimit(aws, quota);
  if (!limit) return;
  // What another AWS account has shared with this one counts toward that account's quota.
  const others = notOwn(aws, (await list()) ?? []).filter(
    ({ OwnerId }) => !OwnerId || !limit.accountId || OwnerId === limit.accountId,
  );
  checkRoom(aws, quota, { needed, others: others.length, limit: limit.value });
}

async function checkNatQuota(aws: AwsSession, zones: string[]): Promise<void> {
  const limit = await fetchLimit(aws, NAT_GATEWAYS);
  if (!limit) return;
  const query = { Filter: toFilters({ state: ['pending', 'available', 'deleting'] }) };
  const pages = paginateDescribeNatGateways({ client: aws.ec2 }, query);
  const gateways = notOwn(aws, await collectPages(pages, (page) => page.NatGateways));
  if (gateways.length < limit.value) return;
  for (const zone of zones) {
    const { Subnets = [] } = await aws.ec2.describeSubnets({
      Filters: toFilters({ 'availability-zone': zone }),
    });
    const others = gateways.filter((gateway) =>
      Subnets.some(({ SubnetId }) => SubnetId === gateway.SubnetId),
    ).length;
    checkRoom(aws, NAT_GATEWAYS, { needed: 1, others, limit: limit.value, place: zone });
  }
}

/** A cluster that does not grow always passes, even if the account is over its quota. */
export async function checkVcpuQuotas(aws: AwsSession): Promise<void> {
  for (const quota of VCPU_QUOTAS) await checkVcpuQuota(aws, quota);
}

async function checkVcpuQuota(aws: AwsSession, quota: VcpuQuota): Promise<void> {
  const { cluster } = aws;
  const counts = (type: string, isSpot: boolean): boolean =>
    isSpot === quota.isSpot && quota.families.includes(type.replace(/[^a-z].*/, ''));
  const groups = groupsOf(cluster.spec).filter((group) => {
    const { type, isSpot } = machineSettingsOf(cluster.spec, group);
    return counts(type, isSpot);
  });
  const limit = groups.length > 0 ? await fetchLimit(aws, quota) : undefined;
  if (!limit) return;
  let needed = 0;
  const shares = [];
  for (const group of groups) {
    const { VCpuInfo } = await fetchInstanceType(aws, group);
    const share = (VCpuInfo?.DefaultVCpus ?? 0) * machinesNeeded(cluster, group, quota.isSpot);
    needed += share;
    if (group.pool) shares.push(`${share} for pool ${group.pool}`);
  }
  const running = (await listCountedInstances(aws)).filter(
    ({ InstanceType = '', InstanceLifecycle }) =>
      counts(InstanceType, InstanceLifecycle === 'spot'),
  );
  const own = vcpusOf(running.filter(({ ClientToken }) => isOwnToken(aws, ClientToken)));
  if (needed <= own) return;
  const purpose = shares.length > 0 ? ` (${shares.join(', ')})` : '';
  checkRoom(aws, quota, { needed, others: vcpusOf(running) - own, limit: limit.value, purpose });
}

const vcpusOf = (instances: Instance[]): number =>
  instances.reduce(
    (sum, { CpuOptions: { CoreCount = 0, ThreadsPerCore = 1 } = {} }) =>
      sum + CoreCount * ThreadsPerCore,
    0,
  );

async function listCountedInstances({ ec2 }: AwsSession): Promise<Instance[]> {
  const query = {
    Filters: toFilters({ 'instance-state-name': ['pending', 'running'] }),
    MaxResults: 1000,
  };
  const instances = await collectPages(paginateDescribeInstances({ client: ec2 }, query), (page) =>
    page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
  return instances.filter(
    ({ InstanceLifecycle, Placement }) =>
      (!InstanceLifecycle || InstanceLifecycle === 'spot') && Placement?.Tenancy !== 'host',
  );
}
