// The cluster's own resources. Without MaxResults, EC2 answers these few in one page.
import type {
  Address,
  InternetGateway,
  NatGateway,
  RouteTable,
  SecurityGroup,
  Subnet,
  Vpc,
} from '@aws-sdk/client-ec2';
import { own, ownFilter, partOf } from './resources.ts';
import type { Aws } from './session.ts';

export const ownVpcs = async (aws: Aws): Promise<Vpc[]> =>
  own(aws, (await aws.ec2.describeVpcs({ Filters: ownFilter(aws) })).Vpcs);

export const ownSubnets = async (aws: Aws, part?: string): Promise<Subnet[]> =>
  own(aws, (await aws.ec2.describeSubnets({ Filters: ownFilter(aws, part) })).Subnets, part);

export const ownGateways = async (aws: Aws): Promise<InternetGateway[]> =>
  own(aws, (await aws.ec2.describeInternetGateways({ Filters: ownFilter(aws) })).InternetGateways);

export const ownAddresses = async (aws: Aws, part?: string): Promise<Address[]> =>
  own(aws, (await aws.ec2.describeAddresses({ Filters: ownFilter(aws, part) })).Addresses, part);

/** In any state: deleted ones stay listed for about an hour. */
export const ownNatGateways = async (aws: Aws, part?: string): Promise<NatGateway[]> =>
  own(aws, (await aws.ec2.describeNatGateways({ Filter: ownFilter(aws, part) })).NatGateways, part);

export const ownRouteTables = async (aws: Aws, part?: string): Promise<RouteTable[]> =>
  own(
    aws,
    (await aws.ec2.describeRouteTables({ Filters: ownFilter(aws, part) })).RouteTables,
    part,
  );

export const ownSecurityGroups = async (aws: Aws, part?: string): Promise<SecurityGroup[]> =>
  own(
    aws,
    (await aws.ec2.describeSecurityGroups({ Filters: ownFilter(aws, part) })).SecurityGroups,
    part,
  );

/** The cluster's subnets of one tier, in a fixed order, whether Slipway made them or was given them. */
export async function subnetsOf(aws: Aws, tier: 'public' | 'private'): Promise<Subnet[]> {
  const { existingVPC } = aws.network;
  if (!existingVPC) {
    const made = (await ownSubnets(aws)).filter((subnet) => partOf(subnet).startsWith(tier));
    return made.sort((a, b) => partOf(a).localeCompare(partOf(b)));
  }
  const ids = existingVPC[`${tier}SubnetIDs`] ?? [];
  if (ids.length === 0) return [];
  const { Subnets = [] } = await aws.ec2.describeSubnets({
    Filters: [{ Name: 'subnet-id', Values: ids }],
  });
  return ids.flatMap((id) => Subnets.filter(({ SubnetId }) => SubnetId === id));
}
