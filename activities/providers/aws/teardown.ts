import type { SecurityGroup } from '@aws-sdk/client-ec2';
import {
  awsCodeOf,
  ignoreNotFound,
  ignoreReleased,
  ignoringCodes,
} from '../../../src/aws/errors.ts';
import { required } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { eraseAllBootData } from './boot-data.ts';
import { toFilters, waitForAws } from './calls.ts';
import { removeAllMachines } from './instances.ts';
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
import { belongsToCluster, controllerTagsOf, isNamedForAnother } from './tags.ts';

const NAT_TIMEOUT_MS = 10 * 60_000;

/**
 * Removes what costs money first, because something that Slipway did not make can block the rest. A VPC
 * that the account supplied lacks our tags, and stays.
 */
export async function removeNetwork(aws: AwsSession): Promise<void> {
  // An instance that AWS was slow to list may have missed the removal of machines.
  await removeAllMachines(aws);
  await eraseAllBootData(aws);
  await removeNatGateways(aws);
  await removeSecurityGroups(aws);
  await removeRouteTables(aws);
  await removeInternetGateways(aws);
  for (const subnet of await listOwnSubnets(aws)) {
    const SubnetId = required(subnet.SubnetId, "a subnet's id");
    await explainingBlockers(`subnet ${SubnetId}`, aws.ec2.deleteSubnet({ SubnetId }), () =>
      listInterfaces(aws, { 'subnet-id': SubnetId }),
    );
  }
  for (const vpc of await listOwnVpcs(aws)) {
    const VpcId = required(vpc.VpcId, "a VPC's id");
    await explainingBlockers(`VPC ${VpcId}`, aws.ec2.deleteVpc({ VpcId }), () =>
      listVpcContents(aws, VpcId),
    );
  }
}

async function removeRouteTables(aws: AwsSession): Promise<void> {
  for (const { RouteTableId, Associations = [] } of await listOwnRouteTables(aws)) {
    for (const { RouteTableAssociationId: AssociationId } of Associations) {
      await aws.ec2.disassociateRouteTable({ AssociationId }).catch(ignoreNotFound);
    }
    await aws.ec2.deleteRouteTable({ RouteTableId }).catch(ignoreNotFound);
  }
}

async function removeInternetGateways(aws: AwsSession): Promise<void> {
  for (const { InternetGatewayId, Attachments = [] } of await listOwnGateways(aws)) {
    for (const attachment of Attachments) {
      const VpcId = required(attachment.VpcId, `the VPC of gateway ${InternetGatewayId}`);
      const detaching = aws.ec2
        .detachInternetGateway({ InternetGatewayId, VpcId })
        .catch(ignoringCodes(/^Gateway\.NotAttached$/));
      await explainingBlockers(`gateway ${InternetGatewayId}`, detaching, () =>
        listInterfaces(aws, { 'vpc-id': VpcId }),
      );
    }
    await aws.ec2.deleteInternetGateway({ InternetGatewayId }).catch(ignoreNotFound);
  }
}

async function removeSecurityGroups(aws: AwsSession): Promise<void> {
  const { ec2 } = aws;
  const { SecurityGroups: fromControllers = [] } = await ec2.describeSecurityGroups({
    Filters: toFilters({ 'tag-key': controllerTagsOf(aws).map(([key]) => key) }),
  });
  const found = [
    ...(await listOwnSecurityGroups(aws)),
    ...fromControllers.filter(
      (group) => belongsToCluster(aws, group) && !isNamedForAnother(aws, group.GroupName),
    ),
  ];
  const groups = new Map(
    found.map((group): [string, SecurityGroup] => [
      required(group.GroupId, "a security group's id"),
      group,
    ]),
  );
  // AWS refuses to delete a group while another group's rules refer to it.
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
    await explainingBlockers(
      `security group ${GroupId}`,
      ec2.deleteSecurityGroup({ GroupId }),
      () => listInterfaces(aws, { 'group-id': GroupId }),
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
        // AWS also returns AuthFailure while the address is still being detached from its gateway.
        throw awsCodeOf(error) === 'AuthFailure'
          ? new Error(`Elastic IP ${PublicIp} is still in use`)
          : error;
      });
  }
}

/** AWS reports only that a resource has dependencies. This names them, so that a person can remove them. */
async function explainingBlockers(
  resource: string,
  removal: Promise<unknown>,
  listBlockers: () => Promise<string[]>,
): Promise<void> {
  try {
    await removal.catch(ignoreNotFound);
  } catch (error) {
    if (awsCodeOf(error) !== 'DependencyViolation') throw error;
    const blockers = formatList(await listBlockers()) || 'something that AWS does not name';
    throw new Error(
      `${resource} is still used by ${blockers}; whatever Slipway did not make must be removed by hand`,
    );
  }
}

async function listInterfaces(
  { ec2 }: AwsSession,
  filter: Record<string, string>,
): Promise<string[]> {
  const { NetworkInterfaces = [] } = await ec2.describeNetworkInterfaces({
    Filters: toFilters(filter),
  });
  return NetworkInterfaces.map(
    ({ NetworkInterfaceId, Description }) =>
      `${NetworkInterfaceId}${Description ? ` (${Description})` : ''}`,
  );
}

async function listVpcContents(aws: AwsSession, vpcId: string): Promise<string[]> {
  const filter = { 'vpc-id': vpcId };
  const [{ SecurityGroups = [] }, { Subnets = [] }, interfaces] = await Promise.all([
    aws.ec2.describeSecurityGroups({ Filters: toFilters(filter) }),
    aws.ec2.describeSubnets({ Filters: toFilters(filter) }),
    listInterfaces(aws, filter),
  ]);
  const groups = SecurityGroups.filter(({ GroupName }) => GroupName !== 'default');
  return [
    ...groups.flatMap(({ GroupId }) => GroupId ?? []),
    ...Subnets.flatMap(({ SubnetId }) => SubnetId ?? []),
    ...interfaces,
  ];
}
