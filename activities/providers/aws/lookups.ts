// Looks up the cluster's own resources, and those that it uses. Without MaxResults, EC2 returns these few in one page.
import type {
  _InstanceType,
  Address,
  InstanceTypeInfo,
  InternetGateway,
  NatGateway,
  RouteTable,
  SecurityGroup,
  Subnet,
  Vpc,
} from '@aws-sdk/client-ec2';
import type { MachineGroup } from '../../../src/api/provisioned-cluster.ts';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { AwsSession } from './session.ts';
import { machineSettingsOf } from './settings.ts';
import { groupNameOf, keepOwn, ownFilter, partOf } from './tags.ts';

export const listOwnVpcs = async (aws: AwsSession): Promise<Vpc[]> =>
  keepOwn(aws, (await aws.ec2.describeVpcs({ Filters: ownFilter(aws) })).Vpcs);

export const listOwnSubnets = async (aws: AwsSession, part?: string): Promise<Subnet[]> =>
  keepOwn(aws, (await aws.ec2.describeSubnets({ Filters: ownFilter(aws, part) })).Subnets, part);

export const listOwnGateways = async (aws: AwsSession): Promise<InternetGateway[]> =>
  keepOwn(
    aws,
    (await aws.ec2.describeInternetGateways({ Filters: ownFilter(aws) })).InternetGateways,
  );

export const listOwnAddresses = async (aws: AwsSession, part?: string): Promise<Address[]> =>
  keepOwn(
    aws,
    (await aws.ec2.describeAddresses({ Filters: ownFilter(aws, part) })).Addresses,
    part,
  );

/** Gateways in any state. Deleted gateways stay listed for about an hour. */
export const listOwnNatGateways = async (aws: AwsSession, part?: string): Promise<NatGateway[]> =>
  keepOwn(
    aws,
    (await aws.ec2.describeNatGateways({ Filter: ownFilter(aws, part) })).NatGateways,
    part,
  );

export const listOwnRouteTables = async (aws: AwsSession, part?: string): Promise<RouteTable[]> =>
  keepOwn(
    aws,
    (await aws.ec2.describeRouteTables({ Filters: ownFilter(aws, part) })).RouteTables,
    part,
  );

/** The name is checked too, so that no machine is launched into a group that someone else has tagged. */
export const listOwnSecurityGroups = async (
  aws: AwsSession,
  part?: string,
): Promise<SecurityGroup[]> =>
  keepOwn(
    aws,
    (await aws.ec2.describeSecurityGroups({ Filters: ownFilter(aws, part) })).SecurityGroups,
    part,
  ).filter((group) => group.GroupName === groupNameOf(aws, partOf(group) ?? ''));

/** A subnet's part is its tier and the index of its zone, such as `private-1`. */
const zoneIndexOf = (subnet: Subnet): number => Number(partOf(subnet)?.split('-')[1]);

export const byZoneIndex = (a: Subnet, b: Subnet): number => zoneIndexOf(a) - zoneIndexOf(b);

/** The cluster's subnets of one tier, in a fixed order, whether Slipway made them or was given them. */
export async function listSubnets(aws: AwsSession, tier: 'public' | 'private'): Promise<Subnet[]> {
  const { existingVPC } = aws.network;
  if (!existingVPC) {
    const made = await listOwnSubnets(aws);
    return made.filter((subnet) => partOf(subnet)?.startsWith(tier)).toSorted(byZoneIndex);
  }
  const ids = existingVPC[`${tier}SubnetIDs`] ?? [];
  if (ids.length === 0) return [];
  const { Subnets = [] } = await aws.ec2.describeSubnets({
    Filters: [{ Name: 'subnet-id', Values: ids }],
  });
  return ids.flatMap((id) => Subnets.filter(({ SubnetId }) => SubnetId === id));
}

export async function fetchInstanceType(
  { ec2, cluster, settings }: AwsSession,
  group: MachineGroup,
): Promise<InstanceTypeInfo> {
  const { type, typeField } = machineSettingsOf(cluster.spec, group);
  const described = await ec2
    .describeInstanceTypes({ InstanceTypes: [type as _InstanceType] })
    .catch(ignoringCodes(/^InvalidInstanceType/));
  const [found] = described?.InstanceTypes ?? [];
  if (found) return found;
  throw new Stalled(
    'InstanceTypeNotFound',
    `${settings.region} has no instance type ${type}; correct ${typeField}`,
  );
}
