// Compares what a cluster needs with the region's quotas. A quota that AWS does not reveal is not
// checked, and what may not count toward one is left out, so that no cluster is refused that would fit.
import {
  paginateDescribeInstances,
  paginateDescribeNatGateways,
  type Instance,
} from '@aws-sdk/client-ec2';
import { ServiceQuotas } from '@aws-sdk/client-service-quotas';
import { MACHINE_ROLES } from '../../../src/clusters/maintenance/machines.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { collectPages, ignoreUnavailable, isOwnToken, toFilters } from './calls.ts';
import { fetchInstanceType } from './lookups.ts';
import type { AwsSession } from './session.ts';
import { keepOwn, type Tagged } from './tags.ts';

interface Quota {
  service: 'ec2' | 'vpc';
  code: string;
  /** What it counts, in the plural. */
  unit: string;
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

/** A family is the letters that an instance type starts with. */
const VCPU_QUOTAS: (Quota & { families: string[] })[] = [
  {
    service: 'ec2',
    code: 'L-1216C47A',
    unit: 'vCPUs of standard instances',
    families: ['a', 'c', 'd', 'h', 'i', 'im', 'is', 'm', 'r', 't', 'z'],
  },
  {
    service: 'ec2',
    code: 'L-DB2E81BA',
    unit: 'vCPUs of G and VT instances',
    families: ['g', 'gr', 'vt'],
  },
  { service: 'ec2', code: 'L-417A185B', unit: 'vCPUs of P instances', families: ['p'] },
];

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
  { needed, others, limit, place = settings.region }: Usage,
): void {
  if (others + needed <= limit) return;
  throw new Stalled(
    'QuotaExceeded',
    `${place} allows CloudAccount ${account.metadata.name} ${limit} ${unit}, of which ${others} are in use, and the cluster needs ${needed}; free some, or raise quota ${code} of service ${service}, then run "slipway retry"`,
  );
}

interface Usage {
  needed: number;
  others: number;
  limit: number;
  place?: string;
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
  for (const quota of VCPU_QUOTAS) {
    const counts = (type = ''): boolean => quota.families.includes(type.replace(/[^a-z].*/, ''));
    const roles = MACHINE_ROLES.filter((role) => counts(aws.settings[role].type));
    const limit = roles.length > 0 ? await fetchLimit(aws, quota) : undefined;
    if (!limit) continue;
    let needed = 0;
    for (const role of roles) {
      const { VCpuInfo } = await fetchInstanceType(aws, role);
      needed += (VCpuInfo?.DefaultVCpus ?? 0) * aws.cluster.spec[`${role}Num`];
    }
    const running = (await listOnDemandInstances(aws)).filter((each) => counts(each.InstanceType));
    const own = vcpusOf(running.filter(({ ClientToken }) => isOwnToken(aws, ClientToken)));
    if (needed <= own) continue;
    checkRoom(aws, quota, { needed, others: vcpusOf(running) - own, limit: limit.value });
  }
}

const vcpusOf = (instances: Instance[]): number =>
  instances.reduce(
    (sum, { CpuOptions: { CoreCount = 0, ThreadsPerCore = 1 } = {} }) =>
      sum + CoreCount * ThreadsPerCore,
    0,
  );

async function listOnDemandInstances({ ec2 }: AwsSession): Promise<Instance[]> {
  const query = {
    Filters: toFilters({ 'instance-state-name': ['pending', 'running'] }),
    MaxResults: 1000,
  };
  const instances = await collectPages(paginateDescribeInstances({ client: ec2 }, query), (page) =>
    page.Reservations?.flatMap(({ Instances = [] }) => Instances),
  );
  return instances.filter(
    ({ InstanceLifecycle, Placement }) => !InstanceLifecycle && Placement?.Tenancy !== 'host',
  );
}
