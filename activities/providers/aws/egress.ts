// Nodes reach an internet-facing balancer from outside, so its firewall must admit their public addresses.
import type { RouteTable } from '@aws-sdk/client-ec2';
import { Stalled } from '../../../src/common/failures.ts';
import { toFilters } from './calls.ts';
import type { AwsSession } from './session.ts';

export const EVERYWHERE = '0.0.0.0/0';

/** The public addresses of the VPC's NAT gateways, each with its gateway's id. */
async function listNatAddresses(
  { ec2 }: AwsSession,
  vpc: string,
): Promise<{ gateway?: string; range: string }[]> {
  const { NatGateways = [] } = await ec2.describeNatGateways({
    Filter: toFilters({ 'vpc-id': vpc, state: 'available' }),
  });
  return NatGateways.flatMap(({ NatGatewayId: gateway, NatGatewayAddresses = [] }) =>
    NatGatewayAddresses.flatMap(({ PublicIp }) =>
      PublicIp ? [{ gateway, range: `${PublicIp}/32` }] : [],
    ),
  );
}

/** The ranges from which the nodes' connections reach the balancer. `vpc` is undefined before it exists. */
export async function listEgressRanges(aws: AwsSession, vpc?: string): Promise<string[]> {
  const isThroughNat = vpc && aws.network.balancerScheme !== 'internal';
  const addresses = isThroughNat ? await listNatAddresses(aws, vpc) : [];
  return [...(aws.account.spec.aws.egressCIDRs ?? []), ...addresses.map(({ range }) => range)];
}

/** Stalls if `allowedCIDRs` may lock the nodes out, because they leave the VPC by a way that Slipway cannot follow. */
export async function checkEgressIsKnown(aws: AwsSession): Promise<void> {
  const { existingVPC: vpc, balancerScheme } = aws.network;
  const { allowedCIDRs, egressCIDRs = [] } = aws.account.spec.aws;
  if (!vpc || balancerScheme === 'internal') return;
  if (egressCIDRs.length > 0 || allowedCIDRs.includes(EVERYWHERE)) return;
  const addresses = await listNatAddresses(aws, vpc.id);
  const { RouteTables = [] } = await aws.ec2.describeRouteTables({
    Filters: toFilters({ 'vpc-id': vpc.id }),
  });
  const unknown = vpc.privateSubnetIDs.find((subnet) => {
    const used = natGatewayOf(subnet, RouteTables);
    return !used || !addresses.some(({ gateway }) => gateway === used);
  });
  if (!unknown) return;
  throw new Stalled(
    'InvalidNetwork',
    `${unknown} does not reach the internet through a NAT gateway of ${vpc.id}, so spec.aws.allowedCIDRs could lock the nodes out of their API server; an administrator must list the nodes' public addresses in spec.aws.egressCIDRs of CloudAccount ${aws.account.metadata.name}`,
  );
}

/** A subnet without a route table of its own uses the VPC's main one. */
function natGatewayOf(subnet: string, tables: RouteTable[]): string | undefined {
  const table =
    tables.find(({ Associations }) => Associations?.some(({ SubnetId }) => SubnetId === subnet)) ??
    tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  return table?.Routes?.find((route) => route.DestinationCidrBlock === EVERYWHERE)?.NatGatewayId;
}
