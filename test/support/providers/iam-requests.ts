// What AWS asks IAM for each of Slipway's calls: the call's own action on each of its resources, and the
// actions that AWS takes in the caller's name. A request is an action and a resource with its condition keys.
import { classicElb, ec2, elb, REGION } from './aws.ts';

const ACCOUNT = '123456789012';
const ANYTHING = { arn: '*' };

const EC2_TYPES = {
  ami: 'image',
  eipalloc: 'elastic-ip',
  i: 'instance',
  igw: 'internet-gateway',
  nat: 'natgateway',
  rtb: 'route-table',
  sg: 'security-group',
  subnet: 'subnet',
  vpc: 'vpc',
};

const CREATED_BY = {
  AllocateAddress: ['elastic-ip'],
  CreateInternetGateway: ['internet-gateway'],
  CreateNatGateway: ['natgateway'],
  CreateRouteTable: ['route-table'],
  CreateSecurityGroup: ['security-group'],
  CreateSubnet: ['subnet'],
  CreateVpc: ['vpc'],
  RunInstances: ['instance', 'network-interface', 'volume'],
};

const arnOf = (service, path) => `arn:aws:${service}:${REGION}:${ACCOUNT}:${path}`;
const iamArnOf = (path) => `arn:aws:iam::${ACCOUNT}:${path}`;

const withTags = (arn, tags, source = 'ResourceTag') => ({
  arn,
  ...Object.fromEntries((tags ?? []).map(({ Key, Value }) => [`aws:${source}/${Key}`, Value])),
});

async function describeEc2(id) {
  const type = EC2_TYPES[id.split('-')[0]];
  const { Tags } = await ec2.describeTags({ Filters: [{ Name: 'resource-id', Values: [id] }] });
  const resource = withTags(arnOf('ec2', `${type}/${id}`), Tags);
  if (type !== 'instance') return resource;
  const { Reservations } = await ec2.describeInstances({ InstanceIds: [id] });
  const profile = Reservations[0].Instances[0].IamInstanceProfile;
  return { ...resource, 'ec2:InstanceProfile': profile?.Arn };
}

async function listNamedIds({ AssociationId, ...input }) {
  if (!AssociationId) {
    return Object.entries(input).flatMap(([name, id]) =>
      /^\w+Id(\.\d+)?$/.test(name) ? [id] : [],
    );
  }
  const { RouteTables } = await ec2.describeRouteTables({});
  const { RouteTableId, SubnetId } = RouteTables.flatMap(({ Associations }) => Associations).find(
    (association) => association.RouteTableAssociationId === AssociationId,
  );
  return [RouteTableId, SubnetId];
}

/** The tags that an EC2 call gives to the new resource of one type. */
function requestedTagsOf(input, type) {
  const [field] =
    Object.entries(input).find(
      ([name, value]) => name.endsWith('.ResourceType') && value === type,
    ) ?? [];
  const prefix = field?.replace('ResourceType', 'Tag.');
  return Object.keys(input)
    .filter((name) => prefix && name.startsWith(prefix) && name.endsWith('.Key'))
    .map((name) => ({ Key: input[name], Value: input[name.replace(/Key$/, 'Value')] }));
}

/** As if the account's default key for disks were a customer's key, which is not the key of the image. */
function launchRequestsOf(input) {
  const key = {
    arn: arnOf('kms', 'key/disks'),
    'kms:ViaService': `ec2.${REGION}.amazonaws.com`,
    'kms:GrantIsForAWSResource': true,
  };
  const role = {
    arn: iamArnOf(`role/${input['IamInstanceProfile.Name']}`),
    'iam:PassedToService': 'ec2.amazonaws.com',
  };
  return [
    ['iam:PassRole', role],
    ['ec2:RunInstances', { arn: `arn:aws:ec2:${REGION}::snapshot/snap-of-the-image` }],
    ...(input.KeyName
      ? [['ec2:RunInstances', { arn: arnOf('ec2', `key-pair/${input.KeyName}`) }]]
      : []),
    ...'CreateGrant Decrypt DescribeKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo'
      .split(' ')
      .map((action) => [`kms:${action}`, key]),
  ];
}

const createRoleOf = (service) => [
  'iam:CreateServiceLinkedRole',
  { arn: iamArnOf('role/aws-service-role/any'), 'iam:AWSServiceName': `${service}.amazonaws.com` },
];

async function ec2RequestsOf(action, input) {
  const isSpot = input['InstanceMarketOptions.MarketType'] === 'spot';
  const types = [...(CREATED_BY[action] ?? []), ...(isSpot ? ['spot-instances-request'] : [])];
  const existing = await Promise.all((await listNamedIds(input)).map(describeEc2));
  const created = types.flatMap((type) => {
    const tags = requestedTagsOf(input, type);
    const resource = withTags(arnOf('ec2', `${type}/*`), tags, 'RequestTag');
    const tagging = ['ec2:CreateTags', { ...resource, 'ec2:CreateAction': action }];
    return [[`ec2:${action}`, resource], ...(tags.length > 0 ? [tagging] : [])];
  });
  return [
    ...existing.map((resource) => [`ec2:${action}`, resource]),
    ...created,
    ...(action === 'RunInstances' ? launchRequestsOf(input) : []),
    ...(isSpot ? [createRoleOf('spot')] : []),
  ];
}

const BEFORE_A_BALANCER = [
  ...'AccountAttributes Addresses InternetGateways SecurityGroups Subnets Vpcs'
    .split(' ')
    .map((what) => [`ec2:Describe${what}`, ANYTHING]),
  ['ec2:GetSecurityGroupsForVpc', { arn: arnOf('ec2', 'vpc/any') }],
  createRoleOf('elasticloadbalancing'),
];

async function balancerRequestsOf(
  name,
  { Name, LoadBalancerName, LoadBalancerArn, TargetGroupArn },
) {
  const service = 'elasticloadbalancing';
  const action = `${service}:${name}`;
  const tagging = (arn) => [`${service}:AddTags`, { arn }];
  if (Name) {
    const isBalancer = name === 'CreateLoadBalancer';
    const arn = arnOf(service, `${isBalancer ? 'loadbalancer/net' : 'targetgroup'}/${Name}/*`);
    return [[action, { arn }], tagging(arn), ...(isBalancer ? BEFORE_A_BALANCER : [])];
  }
  const arn =
    LoadBalancerArn ?? TargetGroupArn ?? arnOf(service, `loadbalancer/${LoadBalancerName}`);
  const { TagDescriptions } = await (LoadBalancerName
    ? classicElb.describeTags({ LoadBalancerNames: [LoadBalancerName] })
    : elb.describeTags({ ResourceArns: [arn] }));
  // moto gives every balancer the ARN of an application load balancer.
  const real = arn.replace('loadbalancer/app/slipway-', 'loadbalancer/net/slipway-');
  return [
    [action, withTags(real, TagDescriptions[0]?.Tags)],
    ...(name === 'CreateListener'
      ? [tagging(`${real.replace(':loadbalancer/', ':listener/')}/*`)]
      : []),
  ];
}

function secretRequestsOf(action, { Name, SecretId = Name, Tags }) {
  const secret = { arn: arnOf('secretsmanager', `secret:${SecretId}-AbCdEf`) };
  return [action, ...(Tags ? ['TagResource'] : [])].map((name) => [
    `secretsmanager:${name}`,
    secret,
  ]);
}

const CHANGES = {
  ec2: ec2RequestsOf,
  elasticloadbalancing: balancerRequestsOf,
  secretsmanager: secretRequestsOf,
};

export async function iamRequestsOf({ service, action, input }) {
  const isLookUp = /^(Describe|List)/.test(action) || !CHANGES[service];
  const requests = isLookUp ? [] : await CHANGES[service](action, input);
  return requests.length > 0 ? requests : [[`${service}:${action}`, ANYTHING]];
}
