import type { IpPermission, SecurityGroup } from '@aws-sdk/client-ec2';
import { API_PORT } from '../../../src/api/names.ts';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { required } from '../../../src/common/failures.ts';
import { findOrCreate, requireVisible, toFilters } from './calls.ts';
import { listOwnSecurityGroups } from './lookups.ts';
import type { AwsSession } from './session.ts';
import { cloudControllerTag, groupNameOf, tagSpecificationsFor } from './tags.ts';

/** Every machine is in `nodes`, and masters are in `masters` too. */
export type GroupName = 'balancer' | 'masters' | 'nodes';

/** Ingress from a range of addresses or from a group. */
interface Rule {
  protocol: string;
  ports?: [from: number, to: number];
  source: string;
}

/** Marks the rules that Slipway may revoke. The cloud controller and people add their own. */
const OWN_RULE_DESCRIPTION = 'slipway';
const IP_IN_IP = '4';

const tcp = (from: number, to: number, sources: string[]): Rule[] =>
  sources.map((source) => ({ protocol: 'tcp', ports: [from, to], source }));

export async function ensureSecurityGroups(aws: AwsSession, VpcId: string): Promise<void> {
  const groups = {
    balancer: await ensureGroup(aws, VpcId, 'balancer'),
    masters: await ensureGroup(aws, VpcId, 'masters'),
    nodes: await ensureGroup(aws, VpcId, 'nodes'),
  };
  const idOf = (name: GroupName): string => required(groups[name].GroupId, "a security group's id");
  const [balancer, masters, nodes] = [idOf('balancer'), idOf('masters'), idOf('nodes')];
  const { allowedCIDRs, nodePortCIDRs, sshCIDRs } = aws.account.spec.aws;

  await setRules(
    aws,
    groups.balancer,
    tcp(API_PORT, API_PORT, [nodes, ...allowedCIDRs, ...(await listNatAddresses(aws, VpcId))]),
  );
  await setRules(aws, groups.masters, [
    ...tcp(API_PORT, API_PORT, [balancer]),
    ...tcp(2379, 2380, [masters]),
  ]);
  // The network plugin is the account's choice, so nodes are open to each other on all but etcd's ports.
  await setRules(aws, groups.nodes, [
    ...tcp(0, 2378, [nodes]),
    ...tcp(2381, 65_535, [nodes]),
    { protocol: 'udp', ports: [0, 65_535], source: nodes },
    { protocol: 'icmp', ports: [-1, -1], source: nodes },
    { protocol: IP_IN_IP, source: nodes },
    ...tcp(30_000, 32_767, nodePortCIDRs),
    ...tcp(22, 22, sshCIDRs),
  ]);
}

export async function fetchGroupId(aws: AwsSession, name: GroupName): Promise<string> {
  return requireVisible(
    (await listOwnSecurityGroups(aws, name))[0]?.GroupId,
    `the ${name} security group`,
  );
}

function ensureGroup(aws: AwsSession, VpcId: string, name: GroupName): Promise<SecurityGroup> {
  const { clusterName } = aws.cluster.spec;
  // The cloud controller requires that exactly one of an instance's groups has its tag.
  const tags = tagSpecificationsFor(
    aws,
    'security-group',
    name,
    name === 'nodes' ? cloudControllerTag(aws) : {},
  );
  const create = (): Promise<unknown> =>
    aws.ec2
      .createSecurityGroup({
        VpcId,
        GroupName: groupNameOf(aws, name),
        Description: `The ${name} of ${clusterName}`,
        ...tags,
      })
      .catch(ignoringCodes(/^InvalidGroup\.Duplicate$/));
  return findOrCreate(aws, 'security group', () => listOwnSecurityGroups(aws, name), create);
}

/** Nodes reach an internet-facing balancer from outside, through the VPC's NAT gateways. */
async function listNatAddresses({ ec2, network }: AwsSession, vpc: string): Promise<string[]> {
  if (network.balancerScheme === 'internal') return [];
  const { NatGateways = [] } = await ec2.describeNatGateways({
    Filter: toFilters({ 'vpc-id': vpc, state: 'available' }),
  });
  return NatGateways.flatMap(({ NatGatewayAddresses = [] }) => NatGatewayAddresses).flatMap(
    ({ PublicIp }) => (PublicIp ? [`${PublicIp}/32`] : []),
  );
}

async function setRules(
  { ec2 }: AwsSession,
  { GroupId, IpPermissions = [] }: SecurityGroup,
  wanted: Rule[],
): Promise<void> {
  const present = IpPermissions.flatMap(rulesIn);
  const keyOf = ({ protocol, ports, source }: Rule): string => [protocol, ports, source].join();
  const notAmong =
    (rules: Rule[]) =>
    (rule: Rule): boolean =>
      !rules.some((other) => keyOf(other) === keyOf(rule));
  // Each call has one rule, because a single duplicate would make AWS refuse a whole batch.
  for (const rule of wanted.filter(notAmong(present))) {
    await ec2
      .authorizeSecurityGroupIngress({ GroupId, IpPermissions: [toPermission(rule)] })
      .catch(ignoringCodes(/^InvalidPermission\.Duplicate$/));
  }
  for (const rule of present.filter(({ isOurs }) => isOurs).filter(notAmong(wanted))) {
    await ec2
      .revokeSecurityGroupIngress({ GroupId, IpPermissions: [toPermission(rule)] })
      .catch(ignoringCodes(/^InvalidPermission\.NotFound$/));
  }
}

function rulesIn({
  IpProtocol,
  FromPort,
  ToPort,
  IpRanges = [],
  UserIdGroupPairs = [],
}: IpPermission): (Rule & { isOurs: boolean })[] {
  const protocol = required(IpProtocol, "a rule's protocol");
  const ports: Rule['ports'] =
    protocol === IP_IN_IP || FromPort === undefined || ToPort === undefined
      ? undefined
      : [FromPort, ToPort];
  const sources = [
    ...IpRanges.map((range) => ({ ...range, source: range.CidrIp })),
    ...UserIdGroupPairs.map((pair) => ({ ...pair, source: pair.GroupId })),
  ];
  return sources.flatMap(({ source, Description }) =>
    source ? [{ protocol, ports, source, isOurs: Description === OWN_RULE_DESCRIPTION }] : [],
  );
}

const toPermission = ({ protocol, ports, source }: Rule): IpPermission => ({
  IpProtocol: protocol,
  FromPort: ports?.[0] ?? -1,
  ToPort: ports?.[1] ?? -1,
  ...(source.startsWith('sg-')
    ? { UserIdGroupPairs: [{ GroupId: source, Description: OWN_RULE_DESCRIPTION }] }
    : { IpRanges: [{ CidrIp: source, Description: OWN_RULE_DESCRIPTION }] }),
});
