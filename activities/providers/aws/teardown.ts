import type { SecurityGroup } from '@aws-sdk/client-ec2';
import { formatList } from '../../../src/common/text.ts';
import { toFilters, waitForAws } from './calls.ts';
import { awsCodeOf, ignoreNotFound, ignoreReleased, ignoringCodes } from './errors.ts';
import { findMachines, removeMachine } from './instances.ts';
import {
  listOwnAddresses,
  listOwnGateways,
  listOwnNatGateways,
  listOwnRouteTables,
  listOwnSecurityGroups,
  listOwnSubnets,
  listOwnVpcs,
} from './lookups.ts';
import type { AwsSession } from './session.ts';
import { belongsToCluster, cloudControllerTag } from './tags.ts';

const NAT_TIMEOUT_MS = 10 * 60_000;

/** In the order that AWS demands. A VPC that the account supplied has none of our tags, and stays. */
export async function removeNetwork(aws: AwsSession): Promise<void> {
  const { ec2 } = aws;
  // An instance that AWS was slow to show may have missed the removal of machines.
  for (const machine of await findMachines(aws)) await removeMachine(aws, machine);
  await removeSecurityGroups(aws);
  for (const { RouteTableId, Associations = [] } of await listOwnRouteTables(aws)) {
    for (const { RouteTableAssociationId: AssociationId } of Associations) {
      await ec2.disassociateRouteTable({ AssociationId }).catch(ignoreNotFound);
    }
    await ec2.deleteRouteTable({ RouteTableId }).catch(ignoreNotFound);
  }
  await removeNatGateways(aws);
  for (const { InternetGatewayId, Attachments = [] } of await listOwnGateways(aws)) {
    for (const { VpcId = '' } of Attachments) {
      const detached = ec2
        .detachInternetGateway({ InternetGatewayId, VpcId })
        .catch(ignoringCodes(/^Gateway\.NotAttached$/));
      await unlessBlocked(aws, `gateway ${InternetGatewayId}`, { 'vpc-id': VpcId }, detached);
    }
    await ec2.deleteInternetGateway({ InternetGatewayId }).catch(ignoreNotFound);
  }
  for (const { SubnetId = '' } of await listOwnSubnets(aws)) {
    await unlessBlocked(
      aws,
      `subnet ${SubnetId}`,
      { 'subnet-id': SubnetId },
      ec2.deleteSubnet({ SubnetId }),
    );
  }
  for (const { VpcId = '' } of await listOwnVpcs(aws)) {
    await unlessBlocked(aws, `VPC ${VpcId}`, { 'vpc-id': VpcId }, ec2.deleteVpc({ VpcId }));
  }
}

async function removeSecurityGroups(aws: AwsSession): Promise<void> {
  const { ec2 } = aws;
  const { SecurityGroups: fromCloudController = [] } = await ec2.describeSecurityGroups({
    Filters: toFilters({ 'tag-key': Object.keys(cloudControllerTag(aws)) }),
  });
  const found = [
    ...(await listOwnSecurityGroups(aws)),
    ...fromCloudController.filter((group) => belongsToCluster(aws, group)),
  ];
  const groups = new Map(
    found.map((group): [string, SecurityGroup] => [group.GroupId ?? '', group]),
  );
  // A group cannot go while another's rules name it.
  for (const [GroupId, { IpPermissions = [] }] of groups) {
    for (const { IpProtocol, FromPort, ToPort, UserIdGroupPairs = [] } of IpPermissions) {
      if (UserIdGroupPairs.length === 0) continue;
      await ec2
        .revokeSecurityGroupIngress({
          GroupId,
          IpPermissions: [{ IpProtocol, FromPort, ToPort, UserIdGroupPairs }],
        })
        .catch(ignoreNotFound);
    }
  }
  for (const GroupId of groups.keys()) {
    await unlessBlocked(
      aws,
      `security group ${GroupId}`,
      { 'group-id': GroupId },
      ec2.deleteSecurityGroup({ GroupId }),
    );
  }
}

async function removeNatGateways(aws: AwsSession): Promise<void> {
  const listRemaining = async (): Promise<(string | undefined)[]> =>
    (await listOwnNatGateways(aws))
      .filter(({ State }) => State !== 'deleted' && State !== 'failed')
      .map(({ NatGatewayId }) => NatGatewayId);
  for (const NatGatewayId of await listRemaining()) {
    await aws.ec2.deleteNatGateway({ NatGatewayId }).catch(ignoreNotFound);
  }
  await waitForAws(
    aws,
    'the NAT gateways to be deleted',
    async () => (await listRemaining()).length === 0,
    NAT_TIMEOUT_MS,
  );
  for (const { AllocationId, PublicIp } of await listOwnAddresses(aws)) {
    await aws.ec2
      .releaseAddress({ AllocationId })
      .catch(ignoreReleased)
      .catch((error: unknown) => {
        // This is also what AWS says while the address is still leaving its gateway.
        throw awsCodeOf(error) === 'AuthFailure'
          ? new Error(`Elastic IP ${PublicIp} is still in use`)
          : error;
      });
  }
}

/** AWS says only that there are dependencies. This says which, so that a person can remove them. */
async function unlessBlocked(
  { ec2 }: AwsSession,
  what: string,
  scope: Record<string, string>,
  removal: Promise<unknown>,
): Promise<void> {
  try {
    await removal.catch(ignoreNotFound);
  } catch (error) {
    if (awsCodeOf(error) !== 'DependencyViolation') throw error;
    const Filters = toFilters(scope);
    const { NetworkInterfaces = [] } = await ec2.describeNetworkInterfaces({ Filters });
    const blockers = NetworkInterfaces.map(
      ({ NetworkInterfaceId, Description }) =>
        `${NetworkInterfaceId}${Description ? ` (${Description})` : ''}`,
    );
    if (what.startsWith('VPC')) {
      const [{ Subnets = [] }, { SecurityGroups = [] }] = await Promise.all([
        ec2.describeSubnets({ Filters }),
        ec2.describeSecurityGroups({ Filters }),
      ]);
      blockers.unshift(...Subnets.flatMap(({ SubnetId }) => SubnetId ?? []));
      blockers.unshift(
        ...SecurityGroups.filter(({ GroupName }) => GroupName !== 'default').flatMap(
          ({ GroupId }) => GroupId ?? [],
        ),
      );
    }
    throw new Error(
      `${what} is still used by ${formatList(blockers) || 'something that AWS does not name'}; whatever Slipway did not make must be removed by hand`,
    );
  }
}
