import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { awsClientConfig } from '../../../src/sandbox/platforms/aws.ts';
import { startGate } from '../sandbox/gate.ts';
import { folder } from '../sandbox/sandbox.ts';

/** Test files run side by side, so each test process counts resources in a region of its own. */
export const REGION = ['us-east-2', 'eu-central-1', 'eu-west-2', 'eu-west-3'][
  process.env.VITEST_POOL_ID % 4
];

function clientsIn(region) {
  const config = awsClientConfig(folder.info.aws.endpoint, region);
  return {
    ec2: new EC2(config),
    elb: new ElasticLoadBalancingV2(config),
    classicElb: new ElasticLoadBalancing(config),
    secretsManager: new SecretsManager(config),
    iam: new IAM(config),
  };
}

const own = clientsIn(REGION);
export const { ec2, elb, classicElb, secretsManager, iam } = own;

export const tagOf = ({ Tags }, key) => Tags?.find(({ Key }) => Key === key)?.Value;

export async function fetchInstances(id) {
  const { Reservations } = await ec2.describeInstances({
    Filters: [{ Name: 'tag:slipway.dev/cluster-id', Values: [id] }],
  });
  return Reservations.flatMap(({ Instances }) => Instances).filter(
    ({ State }) => State.Name !== 'terminated',
  );
}

/** Counts the region's resources by kind. It ignores tags, so that an untagged leak is counted too. */
export async function countAwsResources(region = REGION) {
  const aws = region === REGION ? own : clientsIn(region);
  const { Reservations } = await aws.ec2.describeInstances({});
  return {
    vpcs: (await aws.ec2.describeVpcs({})).Vpcs.length,
    subnets: (await aws.ec2.describeSubnets({})).Subnets.length,
    internetGateways: (await aws.ec2.describeInternetGateways({})).InternetGateways.length,
    addresses: (await aws.ec2.describeAddresses({})).Addresses.length,
    natGateways: (await aws.ec2.describeNatGateways({})).NatGateways.filter(
      ({ State }) => State !== 'deleted',
    ).length,
    routeTables: (await aws.ec2.describeRouteTables({})).RouteTables.length,
    securityGroups: (await aws.ec2.describeSecurityGroups({})).SecurityGroups.filter(
      ({ GroupName }) => GroupName !== 'default',
    ).length,
    balancers: (await aws.elb.describeLoadBalancers({})).LoadBalancers.length,
    classicBalancers: (await aws.classicElb.describeLoadBalancers({})).LoadBalancerDescriptions
      .length,
    targetGroups: (await aws.elb.describeTargetGroups({})).TargetGroups.length,
    instances: Reservations.flatMap(({ Instances }) => Instances).filter(
      ({ State }) => State.Name !== 'terminated',
    ).length,
    secrets: (await aws.secretsManager.listSecrets({})).SecretList.length,
  };
}

/** How many resources of each kind were added since the count `before`. */
export async function madeSince(before) {
  const now = await countAwsResources();
  return Object.fromEntries(
    Object.keys(now).flatMap((kind) =>
      now[kind] === before[kind] ? [] : [[kind, now[kind] - before[kind]]],
    ),
  );
}

/** The resources of one cluster. The third route table is the VPC's main one. */
export const resourcesOfCluster = (instances) => ({
  vpcs: 1,
  subnets: 6,
  internetGateways: 1,
  addresses: 1,
  natGateways: 1,
  routeTables: 3,
  securityGroups: 3,
  balancers: 1,
  targetGroups: 1,
  instances,
});

/** An EC2 error, in the form that the real service sends. */
export const awsError = (code, status = 400) =>
  new Response(
    `<Response><Errors><Error><Code>${code}</Code><Message>Injected by a test.</Message></Error></Errors></Response>`,
    { status },
  );

/** The same for IAM and Elastic Load Balancing. */
export const queryError = (code, status = 400) =>
  new Response(
    `<ErrorResponse><Error><Code>${code}</Code><Message>Injected by a test.</Message></Error></ErrorResponse>`,
    { status },
  );

/** The same for Secrets Manager and Service Quotas. */
export const jsonError = (code) =>
  Response.json({ __type: code, message: 'Injected by a test.' }, { status: 400 });

function read({ headers: { 'x-amz-target': target, authorization } }, body) {
  const input = target ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
  const [accessKey, , , service] = /Credential=([^,]*)/.exec(authorization)[1].split('/');
  return { action: target?.split('.')[1] ?? input.Action, input, service, accessKey };
}

/**
 * moto has only some of a new account's quotas, and cannot raise them. So the gate answers with its own
 * `quotas`, by their codes. `authorize` sees each call that is passed on, and may answer in its place.
 */
export async function startAwsGate({ tls, authorize } = {}) {
  const quotas = {};
  async function send({ path, ...request }) {
    const call = read(request, request.body.toString());
    const refusal = await authorize?.(call);
    if (refusal) return refusal;
    if (call.action !== 'GetServiceQuota') return fetch(folder.info.aws.endpoint + path, request);
    const Value = quotas[call.input.QuotaCode];
    return Value === undefined
      ? jsonError('NoSuchResourceException')
      : Response.json({ Quota: { Value } });
  }
  return { ...(await startGate({ tls, read, send })), quotas };
}

export const tagged = (ResourceType, tags) => ({
  TagSpecifications: [{ ResourceType, Tags: tagList(tags) }],
});

export const tagList = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

export const fetchGroup = async (id, name) =>
  (
    await ec2.describeSecurityGroups({
      Filters: [{ Name: 'group-name', Values: [`slipway-${id}-${name}`] }],
    })
  ).SecurityGroups[0];

/** Makes what the AWS Load Balancer Controller or a cloud controller would, with its `tags`, beside a cluster's machines. */
export async function createControllerBalancer(id, Name, tags) {
  const { VpcId, GroupId: nodes } = await fetchGroup(id, 'nodes');
  const { Subnets } = await ec2.describeSubnets({ Filters: [{ Name: 'vpc-id', Values: [VpcId] }] });
  const { GroupId } = await ec2.createSecurityGroup({
    VpcId,
    GroupName: Name,
    Description: Name,
    ...tagged('security-group', tags),
  });
  const admit = (to, from) =>
    ec2.authorizeSecurityGroupIngress({
      GroupId: to,
      IpPermissions: [
        { IpProtocol: 'tcp', FromPort: 80, ToPort: 80, UserIdGroupPairs: [{ GroupId: from }] },
      ],
    });
  await admit(nodes, GroupId);
  const Tags = tagList(tags);
  const {
    LoadBalancers: [{ LoadBalancerArn }],
  } = await elb.createLoadBalancer({
    Name,
    Subnets: [Subnets[0].SubnetId],
    SecurityGroups: [GroupId],
    Tags,
  });
  const web = { Protocol: 'HTTP', Port: 80 };
  const {
    TargetGroups: [{ TargetGroupArn }],
  } = await elb.createTargetGroup({ Name, VpcId, ...web, Tags });
  await elb.createListener({
    LoadBalancerArn,
    ...web,
    DefaultActions: [{ Type: 'forward', TargetGroupArn }],
  });
  return { LoadBalancerArn, admitNodes: () => admit(GroupId, nodes) };
}
