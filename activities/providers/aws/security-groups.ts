import type { IpPermission, SecurityGroup } from '@aws-sdk/client-ec2';
import { API_PORT } from '../../../src/api/names.ts';
import { ignoringCodes } from '../../../src/aws/errors.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { findOrCreate, requireVisible } from './calls.ts';
import { checkEgressIsKnown, listEgressRanges } from './egress.ts';
import { listOwnSecurityGroups } from './lookups.ts';
import { fetchLimit, RULES_PER_GROUP } from './quotas.ts';
import type { AwsSession } from './session.ts';
import { isNew } from './settings.ts';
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
/** IP-in-IP, and ESP for network plugins that encrypt with IPsec. They have no ports. */
const TUNNEL_PROTOCOLS = ['4', '50'];
const DEFAULT_RULE_QUOTA = 60;

const tcp = (from: number, to: number, sources: string[]): Rule[] =>
  [...new Set(sources)].map((source) => ({ protocol: 'tcp', ports: [from, to], source }));

const keyOf = ({ protocol, ports, source }: Rule): string => [protocol, ports, source].join();

const notAmong =
  (rules: Rule[]) =>
  (rule: Rule): boolean =>
    !rules.some((other) => keyOf(other) === keyOf(rule));

/** The rules of each group. `ids` are the groups' ids, and `egress` the nodes' public addresses. */
function rulesFor(
  { account }: AwsSession,
  { balancer, masters, nodes }: Record<GroupName, string>,
  egress: string[],
): Record<GroupName, Rule[]> {
  const { allowedCIDRs, nodePortCIDRs, sshCIDRs } = account.spec.aws;
  return {
    balancer: tcp(API_PORT, API_PORT, [nodes, ...allowedCIDRs, ...egress]),
    masters: [...tcp(API_PORT, API_PORT, [balancer]), ...tcp(2379, 2380, [masters])],
    // The network plugin is the account's choice, so nodes are open to each other on all but etcd's ports.
    nodes: [
      ...tcp(0, 2378, [nodes]),
      ...tcp(2381, 65_535, [nodes]),
      { protocol: 'udp', ports: [0, 65_535], source: nodes },
      { protocol: 'icmp', ports: [-1, -1], source: nodes },
      ...TUNNEL_PROTOCOLS.map((protocol) => ({ protocol, source: nodes })),
      ...tcp(30_000, 32_767, nodePortCIDRs),
      ...tcp(22, 22, sshCIDRs),
    ],
  };
}

/** For a cluster that has no groups yet. */
export async function checkFirewall(aws: AwsSession): Promise<void> {
  await checkEgressIsKnown(aws);
  const names = { balancer: 'balancer', masters: 'masters', nodes: 'nodes' };
  const egress = await listEgressRanges(aws, aws.network.existingVPC?.id);
  await checkRuleCounts(aws, rulesFor(aws, names, egress));
}

/** If AWS does not reveal the quota, a new cluster is held to the default. One that runs may have a raised quota. */
async function checkRuleCounts(aws: AwsSession, rules: Record<GroupName, Rule[]>): Promise<void> {
  for (const [name, { length }] of Object.entries(rules)) {
    if (length <= DEFAULT_RULE_QUOTA) continue;
    const assumed = isNew(aws.cluster) ? DEFAULT_RULE_QUOTA : Infinity;
    const limit = (await fetchLimit(aws, RULES_PER_GROUP))?.value ?? assumed;
    if (length <= limit) continue;
    const fields = name === 'nodes' ? 'nodePortCIDRs and sshCIDRs' : 'allowedCIDRs';
    throw new Stalled(
      'QuotaExceeded',
      `the ${name} security group needs ${length} rules, and AWS allows ${limit}; an administrator must shorten ${fields} in CloudAccount ${aws.account.metadata.name}, or raise quota ${RULES_PER_GROUP.code} of service vpc and let the account read it`,
    );
  }
}

export async function ensureSecurityGroups(aws: AwsSession, VpcId: string): Promise<void> {
  const groups = {
    balancer: await ensureGroup(aws, VpcId, 'balancer'),
    masters: await ensureGroup(aws, VpcId, 'masters'),
    nodes: await ensureGroup(aws, VpcId, 'nodes'),
  };
  const idOf = (name: GroupName): string => required(groups[name].GroupId, "a security group's id");
  const ids = { balancer: idOf('balancer'), masters: idOf('masters'), nodes: idOf('nodes') };
  const rules = rulesFor(aws, ids, await listEgressRanges(aws, VpcId));
  await checkRuleCounts(aws, rules);
  await setRules(aws, groups.masters, rules.masters);
  await setRules(aws, groups.nodes, rules.nodes);
  if (staleRulesOf(groups.balancer, rules.balancer).length > 0) await checkEgressIsKnown(aws);
  await setRules(aws, groups.balancer, rules.balancer);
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

const staleRulesOf = ({ IpPermissions = [] }: SecurityGroup, wanted: Rule[]): Rule[] =>
  IpPermissions.flatMap(rulesIn)
    .filter(({ isOurs }) => isOurs)
    .filter(notAmong(wanted));

/** Each call has one rule, because a single duplicate would make AWS refuse a whole batch. */
async function setRules({ ec2 }: AwsSession, group: SecurityGroup, wanted: Rule[]): Promise<void> {
  const { GroupId, IpPermissions = [] } = group;
  const present = IpPermissions.flatMap(rulesIn);
  const missing = wanted.filter(notAmong(present));
  const stale = staleRulesOf(group, wanted);
  const revoke = (rule: Rule): Promise<unknown> =>
    ec2
      .revokeSecurityGroupIngress({ GroupId, IpPermissions: [toPermission(rule)] })
      .catch(ignoringCodes(/^InvalidPermission\.NotFound$/));
  // Old rules go last, so that no client is cut off in between, except those whose room is needed.
  const excess = Math.max(present.length + missing.length - DEFAULT_RULE_QUOTA, 0);
  for (const rule of stale.slice(0, excess)) await revoke(rule);
  for (const rule of missing) {
    await ec2
      .authorizeSecurityGroupIngress({ GroupId, IpPermissions: [toPermission(rule)] })
      .catch(ignoringCodes(/^InvalidPermission\.Duplicate$/));
  }
  for (const rule of stale.slice(excess)) await revoke(rule);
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
    TUNNEL_PROTOCOLS.includes(protocol) || FromPort === undefined || ToPort === undefined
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
