import { paginateDescribeLoadBalancers as paginateClassic } from '@aws-sdk/client-elastic-load-balancing';
import {
  paginateDescribeLoadBalancers,
  paginateDescribeTargetGroups,
  type LoadBalancer,
  type TargetGroup,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import { API_PORT } from '../../../src/api/names.ts';
import { awsCodeOf, ignoreNotFound, ignoringCodes } from '../../../src/aws/errors.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { required, Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { collectPages, findOrCreate, waitForAws } from './calls.ts';
import { listSubnets } from './lookups.ts';
import { fetchGroupId } from './security-groups.ts';
import type { AwsSession } from './session.ts';
import { belongsToCluster, isNamedForAnother, tagsFor, type Tagged } from './tags.ts';

const ACTIVE_TIMEOUT_MS = 10 * 60_000;
/** A network load balancer can send new connections to a target for two minutes after it was deregistered. */
const DEREGISTRATION_SECONDS = 120;
const TAG_BATCH = 20;

const nameOf = ({ cluster }: AwsSession): string => `slipway-${cluster.spec.id}`;

const findBalancers = async (aws: AwsSession): Promise<LoadBalancer[]> =>
  (await aws.elb.describeLoadBalancers({ Names: [nameOf(aws)] }).catch(ignoreNotFound))
    ?.LoadBalancers ?? [];

export const findTargetGroups = async (aws: AwsSession): Promise<TargetGroup[]> =>
  (await aws.elb.describeTargetGroups({ Names: [nameOf(aws)] }).catch(ignoreNotFound))
    ?.TargetGroups ?? [];

/** A network load balancer in front of the masters. Its DNS name goes into their certificates. */
export async function ensureBalancer(aws: AwsSession): Promise<string> {
  const { elb } = aws;
  const { LoadBalancerArn, DNSName, VpcId } = await findOrCreate(
    aws,
    'load balancer',
    () => findBalancers(aws),
    () => createBalancer(aws),
  );
  // With one master, two of the three zones would otherwise have no target.
  await elb.modifyLoadBalancerAttributes({
    LoadBalancerArn,
    Attributes: [{ Key: 'load_balancing.cross_zone.enabled', Value: 'true' }],
  });

  const { TargetGroupArn } = await findOrCreate(
    aws,
    'target group',
    () => findTargetGroups(aws),
    () =>
      elb.createTargetGroup({
        Name: nameOf(aws),
        VpcId,
        TargetType: 'instance',
        Protocol: 'TCP',
        Port: API_PORT,
        HealthCheckProtocol: 'HTTPS',
        HealthCheckPath: '/readyz',
        HealthCheckIntervalSeconds: 10,
        HealthCheckTimeoutSeconds: 5,
        HealthyThresholdCount: 2,
        UnhealthyThresholdCount: 3,
        Tags: tagsFor(aws, 'api'),
      }),
  );
  await elb.modifyTargetGroupAttributes({
    TargetGroupArn,
    Attributes: [
      // If client addresses were preserved, a master that reaches itself through the balancer would hang.
      { Key: 'preserve_client_ip.enabled', Value: 'false' },
      // Watches never end by themselves, so the balancer must close them when a master leaves.
      { Key: 'deregistration_delay.connection_termination.enabled', Value: 'true' },
      { Key: 'deregistration_delay.timeout_seconds', Value: String(DEREGISTRATION_SECONDS) },
    ],
  });

  await findOrCreate(
    aws,
    'listener',
    async () => (await elb.describeListeners({ LoadBalancerArn })).Listeners ?? [],
    () =>
      elb.createListener({
        LoadBalancerArn,
        Protocol: 'TCP',
        Port: API_PORT,
        DefaultActions: [{ Type: 'forward', TargetGroupArn }],
        Tags: tagsFor(aws, 'api'),
      }),
  );
  await waitForAws(
    aws,
    'the load balancer to become active',
    () => checkActive(aws),
    ACTIVE_TIMEOUT_MS,
  );
  return `${required(DNSName, "the load balancer's DNS name").toLowerCase()}:${API_PORT}`;
}

async function createBalancer(aws: AwsSession): Promise<void> {
  if (
    isBuilt(aws.cluster) ||
    aws.cluster.status?.machines?.some(({ phase }) => phase === 'Joined')
  ) {
    throw new Stalled(
      'EndpointLost',
      `load balancer ${nameOf(aws)} is gone, and a new one would have a name that the cluster's certificates lack; delete the cluster and claim another`,
    );
  }
  const Scheme = aws.network.balancerScheme;
  const subnets = await listSubnets(aws, Scheme === 'internal' ? 'private' : 'public');
  await aws.elb.createLoadBalancer({
    Name: nameOf(aws),
    Type: 'network',
    Scheme,
    Subnets: subnets.flatMap(({ SubnetId }) => SubnetId ?? []),
    SecurityGroups: [await fetchGroupId(aws, 'balancer')],
    Tags: tagsFor(aws, 'api'),
  });
}

async function checkActive(aws: AwsSession): Promise<boolean> {
  const { Code, Reason } = (await findBalancers(aws))[0]?.State ?? {};
  if (Code !== 'failed') return Code === 'active' || Code === 'active_impaired';
  throw new Stalled(
    'BalancerFailed',
    `load balancer ${nameOf(aws)} failed: ${Reason}; delete it in AWS, then run "slipway retry"`,
  );
}

/**
 * Removes Slipway's balancer, and those that the cluster's controllers made for its Services and
 * Ingresses. AWS cannot list balancers by tag.
 */
export async function removeBalancers(aws: AwsSession): Promise<void> {
  const { elb, classicElb } = aws;
  const fetchTags = async (ResourceArns: string[]): Promise<(Tagged & { id?: string })[]> =>
    (await elb.describeTags({ ResourceArns })).TagDescriptions?.map(({ ResourceArn, Tags }) => ({
      id: ResourceArn,
      Tags,
    })) ?? [];
  const fetchClassicTags = async (
    LoadBalancerNames: string[],
  ): Promise<(Tagged & { id?: string })[]> =>
    (await classicElb.describeTags({ LoadBalancerNames })).TagDescriptions?.map(
      ({ LoadBalancerName, Tags }) => ({ id: LoadBalancerName, Tags }),
    ) ?? [];

  const classics = await collectPages(paginateClassic({ client: classicElb }, {}), (page) =>
    page.LoadBalancerDescriptions?.flatMap((each) => each.LoadBalancerName ?? []),
  );
  for (const LoadBalancerName of await findBelonging(aws, classics, fetchClassicTags)) {
    await classicElb.deleteLoadBalancer({ LoadBalancerName });
  }

  const balancers = await collectPages(paginateDescribeLoadBalancers({ client: elb }, {}), (page) =>
    page.LoadBalancers?.flatMap((each) => each.LoadBalancerArn ?? []),
  );
  const protectedArns: string[] = [];
  for (const LoadBalancerArn of await findBelonging(aws, balancers, fetchTags)) {
    await elb.deleteLoadBalancer({ LoadBalancerArn }).catch((error: unknown) => {
      if (awsCodeOf(error) === 'OperationNotPermitted') protectedArns.push(LoadBalancerArn);
      else ignoreNotFound(error);
    });
  }
  if (protectedArns.length > 0) {
    throw new Stalled(
      'DeletionProtected',
      `load balancer ${formatList(protectedArns)} has deletion protection, and the cluster's network stays and costs money until it is gone; turn that off in AWS, then run "slipway retry"`,
    );
  }

  const groups = await collectPages(paginateDescribeTargetGroups({ client: elb }, {}), (page) =>
    page.TargetGroups?.flatMap((each) => each.TargetGroupArn ?? []),
  );
  for (const TargetGroupArn of await findBelonging(aws, groups, fetchTags)) {
    // Listeners outlive their balancer for a moment, and block the deletion of their target groups.
    const isDeleted = (): Promise<boolean | undefined> =>
      elb
        .deleteTargetGroup({ TargetGroupArn })
        .catch(ignoreNotFound)
        .then(() => true, ignoringCodes(/^ResourceInUse/));
    await waitForAws(aws, `target group ${TargetGroupArn} to be out of use`, isDeleted);
  }
}

async function findBelonging(
  aws: AwsSession,
  ids: string[],
  fetchTags: (batch: string[]) => Promise<(Tagged & { id?: string })[]>,
): Promise<string[]> {
  const found: string[] = [];
  for (let start = 0; start < ids.length; start += TAG_BATCH) {
    const described = await fetchTags(ids.slice(start, start + TAG_BATCH));
    found.push(
      ...described
        .filter(
          (resource) => belongsToCluster(aws, resource) && !isNamedForAnother(aws, resource.id),
        )
        .flatMap(({ id }) => id ?? []),
    );
  }
  return found;
}
