import type { NatGateway, Subnet } from '@aws-sdk/client-ec2';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { subnetRanges } from '../../../src/common/address-ranges.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { clientToken, findOrCreate, waitForAws } from './calls.ts';
import { EVERYWHERE } from './egress.ts';
import {
  byZoneIndex,
  listOwnAddresses,
  listOwnGateways,
  listOwnNatGateways,
  listOwnRouteTables,
  listOwnSubnets,
  listOwnVpcs,
} from './lookups.ts';
import { ensureSecurityGroups } from './security-groups.ts';
import type { AwsSession } from './session.ts';
import { MAX_ZONES } from './settings.ts';
import { cloudControllerTag, tagSpecificationsFor } from './tags.ts';
import { chooseZones } from './zones.ts';

const NAT_TIMEOUT_MS = 10 * 60_000;

export async function ensureNetwork(aws: AwsSession): Promise<void> {
  await ensureSecurityGroups(aws, aws.network.existingVPC?.id ?? (await ensureOwnNetwork(aws)));
}

/**
 * Machines are in a private subnet of each zone. They reach the internet through NAT gateways in the
 * public subnets.
 */
async function ensureOwnNetwork(aws: AwsSession): Promise<string> {
  const vpc = await ensureVpc(aws);
  const zones = await ensureSubnets(aws, vpc);
  await ensureRouting(
    aws,
    vpc,
    'public',
    zones.map((zone) => zone.public),
    { GatewayId: await ensureInternetGateway(aws, vpc) },
  );
  const natZones = zones.slice(0, aws.network.natGateways);
  for (const [index, zone] of natZones.entries()) {
    await startNatGateway(aws, `nat-${index}`, zone.public);
  }
  for (const index of natZones.keys()) {
    const served = zones
      .filter((_, position) => position % natZones.length === index)
      .map((zone) => zone.private);
    await ensureRouting(aws, vpc, `private-${index}`, served, {
      NatGatewayId: await awaitNatGateway(aws, `nat-${index}`),
    });
  }
  return vpc;
}

/**
 * For the three resources whose create takes no idempotency token, and that have no unique name. If
 * AWS was so slow to list the first that a second was made, this keeps the one in use and removes the
 * other.
 */
async function ensureSingle<T>(
  aws: AwsSession,
  what: string,
  steps: {
    find: () => Promise<T[]>;
    create: () => Promise<unknown>;
    isUsed: (found: T) => boolean;
    remove: (spare: T) => Promise<unknown>;
  },
): Promise<T> {
  const findAndRemoveSpares = async (): Promise<T[]> => {
    const found = (await steps.find()).sort(
      (a, b) => Number(steps.isUsed(b)) - Number(steps.isUsed(a)),
    );
    for (const spare of found.slice(1)) await steps.remove(spare);
    return found;
  };
  return findOrCreate(aws, what, findAndRemoveSpares, steps.create);
}

async function ensureVpc(aws: AwsSession): Promise<string> {
  const { ec2, network } = aws;
  const subnets = await listOwnSubnets(aws);
  const { VpcId } = await ensureSingle(aws, 'VPC', {
    find: () => listOwnVpcs(aws),
    create: () =>
      ec2.createVpc({ CidrBlock: network.cidr, ...tagSpecificationsFor(aws, 'vpc', 'vpc') }),
    isUsed: (vpc) => subnets.some((subnet) => subnet.VpcId === vpc.VpcId),
    remove: (vpc) => ec2.deleteVpc({ VpcId: vpc.VpcId }),
  });
  await waitForAws(aws, `VPC ${VpcId}`, () =>
    ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } }),
  );
  return required(VpcId, "the VPC's id");
}

async function ensureSubnets(
  aws: AwsSession,
  VpcId: string,
): Promise<Record<'public' | 'private', Subnet>[]> {
  // Zones that are in use keep their index, even if the region has gained zones.
  const existing = (await listOwnSubnets(aws)).toSorted(byZoneIndex);
  const names = new Set([
    ...existing.flatMap(({ AvailabilityZone }) => AvailabilityZone ?? []),
    ...(await chooseZones(aws)),
  ]);
  const zones = [];
  for (const [index, AvailabilityZone] of [...names].slice(0, MAX_ZONES).entries()) {
    const ensureSubnet = (tier: 'public' | 'private', balancerRole: string): Promise<Subnet> => {
      const part = `${tier}-${index}`;
      const tags = tagSpecificationsFor(aws, 'subnet', part, {
        ...cloudControllerTag(aws),
        [`kubernetes.io/role/${balancerRole}`]: '1',
      });
      const CidrBlock = subnetRanges(aws.network.cidr, index)[tier];
      const create = (): Promise<unknown> =>
        aws.ec2
          .createSubnet({ VpcId, AvailabilityZone, CidrBlock, ...tags })
          .catch(ignoringCodes(/^InvalidSubnet\.Conflict$/));
      return findOrCreate(aws, 'subnet', () => listOwnSubnets(aws, part), create);
    };
    zones.push({
      public: await ensureSubnet('public', 'elb'),
      private: await ensureSubnet('private', 'internal-elb'),
    });
  }
  return zones;
}

async function ensureInternetGateway(aws: AwsSession, VpcId: string): Promise<string> {
  const { ec2 } = aws;
  const { InternetGatewayId, Attachments } = await ensureSingle(aws, 'internet gateway', {
    find: () => listOwnGateways(aws),
    create: () =>
      ec2.createInternetGateway(tagSpecificationsFor(aws, 'internet-gateway', 'internet')),
    isUsed: (gateway) => Boolean(gateway.Attachments?.length),
    remove: (gateway) =>
      ec2.deleteInternetGateway({ InternetGatewayId: gateway.InternetGatewayId }),
  });
  if (!Attachments?.some((attachment) => attachment.VpcId === VpcId)) {
    await waitForAws(aws, `gateway ${InternetGatewayId}`, () =>
      ec2.attachInternetGateway({ InternetGatewayId, VpcId }),
    );
  }
  return required(InternetGatewayId, "the gateway's id");
}

const isAlive = ({ State }: NatGateway): boolean => State === 'pending' || State === 'available';

async function startNatGateway(aws: AwsSession, part: string, { SubnetId }: Subnet): Promise<void> {
  const { ec2 } = aws;
  const earlier = await listOwnNatGateways(aws, part);
  const attached = earlier
    .filter(isAlive)
    .flatMap(({ NatGatewayAddresses = [] }) =>
      NatGatewayAddresses.map((address) => address.AllocationId),
    );
  const { AllocationId } = await ensureSingle(aws, 'Elastic IP', {
    find: () => listOwnAddresses(aws, part),
    create: () =>
      ec2.allocateAddress({ Domain: 'vpc', ...tagSpecificationsFor(aws, 'elastic-ip', part) }),
    isUsed: (address) => attached.includes(address.AllocationId),
    remove: (address) => ec2.releaseAddress({ AllocationId: address.AllocationId }),
  });
  if (earlier.some(isAlive)) return;
  // For a token that it has seen, AWS returns the same gateway, even if that gateway has failed.
  let made: NatGateway | undefined;
  do {
    const ClientToken = clientToken(aws, part, AllocationId, made?.NatGatewayId);
    const request = {
      SubnetId,
      AllocationId,
      ClientToken,
      ...tagSpecificationsFor(aws, 'natgateway', part),
    };
    made = (await ec2.createNatGateway(request)).NatGateway;
  } while (made?.State && !isAlive(made));
  await waitForAws(aws, 'AWS to show the new NAT gateway', async () =>
    (await listOwnNatGateways(aws, part)).some(
      ({ NatGatewayId }) => NatGatewayId === made?.NatGatewayId,
    ),
  );
}

function awaitNatGateway(aws: AwsSession, part: string): Promise<string> {
  const available = async (): Promise<string | undefined> => {
    const gateways = await listOwnNatGateways(aws, part);
    if (gateways.length > 0 && !gateways.some(isAlive)) {
      const cause =
        gateways.find(({ FailureMessage }) => FailureMessage)?.FailureMessage ?? 'it was deleted';
      throw new Stalled(
        'NatGatewayFailed',
        `NAT gateway ${gateways[0]?.NatGatewayId} failed: ${cause}; "slipway retry" makes another`,
      );
    }
    return gateways.find(({ State }) => State === 'available')?.NatGatewayId;
  };
  return waitForAws(aws, 'a NAT gateway to become available', available, NAT_TIMEOUT_MS);
}

async function ensureRouting(
  aws: AwsSession,
  VpcId: string,
  part: string,
  subnets: Subnet[],
  target: { GatewayId: string } | { NatGatewayId: string },
): Promise<void> {
  const { ec2 } = aws;
  const create = (): Promise<unknown> =>
    ec2.createRouteTable({
      VpcId,
      ClientToken: clientToken(aws, 'routes', part, VpcId),
      ...tagSpecificationsFor(aws, 'route-table', part),
    });
  const {
    RouteTableId,
    Routes = [],
    Associations = [],
  } = await findOrCreate(aws, 'route table', () => listOwnRouteTables(aws, part), create);
  const route = { RouteTableId, DestinationCidrBlock: EVERYWHERE, ...target };
  const current = Routes.find(({ DestinationCidrBlock }) => DestinationCidrBlock === EVERYWHERE);
  if (!current) await ec2.createRoute(route).catch(ignoringCodes(/^RouteAlreadyExists$/));
  else if (current.State === 'blackhole') await ec2.replaceRoute(route);
  for (const { SubnetId } of subnets) {
    if (Associations.some((association) => association.SubnetId === SubnetId)) continue;
    await ec2
      .associateRouteTable({ RouteTableId, SubnetId })
      .catch(ignoringCodes(/^Resource\.AlreadyAssociated$/));
  }
}
