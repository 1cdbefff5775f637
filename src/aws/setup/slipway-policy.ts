// What Slipway itself may do. It reads widely, and changes only what has a cluster's tag or name.
import { labels } from '../../api/names.ts';
import { tagKeys } from '../tag-keys.ts';
import {
  actions,
  allow,
  API_BALANCERS,
  BOOT_DATA,
  ec2Arns,
  iamArn,
  prepareBalancers,
  useDiskKeys,
  type Condition,
  type Statement,
} from './iam.ts';

const tagged = (key: string): Condition => ({ Null: { [`aws:ResourceTag/${key}`]: 'false' } });

const CREATES = [
  'AllocateAddress',
  'CreateInternetGateway',
  'CreateNatGateway',
  'CreateRouteTable',
  'CreateSecurityGroup',
  'CreateSubnet',
  'CreateVpc',
  'RunInstances',
];

const lookUp = allow(
  'LookUp',
  [
    ...actions(
      'ec2',
      'DescribeAddresses',
      'DescribeAvailabilityZones',
      'DescribeImages',
      'DescribeInstances',
      'DescribeInstanceTypeOfferings',
      'DescribeInstanceTypes',
      'DescribeKeyPairs',
      'DescribeNatGateways',
      'DescribeNetworkInterfaces',
      'DescribeRouteTables',
      'DescribeSnapshots',
      'DescribeVolumes',
    ),
    ...actions(
      'elasticloadbalancing',
      'DescribeListeners',
      'DescribeLoadBalancers',
      'DescribeTags',
      'DescribeTargetGroups',
      'DescribeTargetHealth',
    ),
    'iam:GetInstanceProfile',
    'secretsmanager:ListSecrets',
    'servicequotas:GetServiceQuota',
  ],
  '*',
);

/** EC2 checks a create against the new resource, and against each existing one that the call names. */
const manageEc2 = [
  allow('CreateWithTheMark', actions('ec2', ...CREATES), '*', {
    Null: { [`aws:RequestTag/${labels.clusterId}`]: 'false' },
  }),
  allow('TagWhileCreating', ['ec2:CreateTags'], '*', {
    StringEquals: { 'ec2:CreateAction': CREATES },
  }),
  allow('CreateGroupsInAnyVpc', ['ec2:CreateSecurityGroup'], ec2Arns('vpc')),
  allow(
    'LaunchInAnySubnet',
    ['ec2:RunInstances'],
    ec2Arns('image', 'key-pair', 'network-interface', 'snapshot', 'subnet'),
  ),
  allow(
    'ChangeWhatHasTheMark',
    actions(
      'ec2',
      'AssociateRouteTable',
      'AttachInternetGateway',
      'AuthorizeSecurityGroupIngress',
      'CreateNatGateway',
      'CreateRoute',
      'CreateRouteTable',
      'CreateSubnet',
      'DeleteInternetGateway',
      'DeleteNatGateway',
      'DeleteRouteTable',
      'DeleteSubnet',
      'DeleteVpc',
      'DetachInternetGateway',
      'DisassociateRouteTable',
      'GetConsoleOutput',
      'ModifyVpcAttribute',
      'ReleaseAddress',
      'ReplaceRoute',
      'RevokeSecurityGroupIngress',
      'RunInstances',
      'TerminateInstances',
    ),
    '*',
    tagged(labels.clusterId),
  ),
];

const manageBalancers = allow(
  'ManageApiBalancers',
  actions(
    'elasticloadbalancing',
    'AddTags',
    'CreateListener',
    'CreateLoadBalancer',
    'CreateTargetGroup',
    'DeleteLoadBalancer',
    'DeleteTargetGroup',
    'DeregisterTargets',
    'ModifyLoadBalancerAttributes',
    'ModifyTargetGroupAttributes',
    'RegisterTargets',
  ),
  API_BALANCERS,
);

const REMOVE_BALANCERS = actions('elasticloadbalancing', 'DeleteLoadBalancer', 'DeleteTargetGroup');

/** A policy cannot match a tag whose key holds a cluster's id, and a cloud controller's groups have no other. */
const cleanUpAfterControllers = [
  allow('RemoveServiceBalancers', REMOVE_BALANCERS, '*', tagged(tagKeys.service)),
  allow(
    'RemoveIngressBalancers',
    [...REMOVE_BALANCERS, 'ec2:RevokeSecurityGroupIngress'],
    '*',
    tagged(tagKeys.ingressCluster),
  ),
  allow('RemoveUnusedGroups', ['ec2:DeleteSecurityGroup'], '*'),
];

/** `machineRoles` names the machines' IAM roles, each of which has an instance profile of the same name. */
export const slipwayStatements = (machineRoles: string[]): Statement[] => [
  lookUp,
  ...manageEc2,
  allow('TerminateUntaggedMachines', ['ec2:TerminateInstances'], '*', {
    ArnLike: {
      'ec2:InstanceProfile': machineRoles.map((name) => iamArn(`instance-profile/${name}`)),
    },
  }),
  allow(
    'GiveMachinesTheirRoles',
    ['iam:PassRole'],
    machineRoles.map((name) => iamArn(`role/${name}`)),
    { StringLike: { 'iam:PassedToService': 'ec2.amazonaws.com*' } },
  ),
  // EC2 makes this call in the name of whoever first asks for a spot instance.
  allow('CreateTheRoleOfSpot', ['iam:CreateServiceLinkedRole'], '*', {
    StringEquals: { 'iam:AWSServiceName': 'spot.amazonaws.com' },
  }),
  allow(
    'WriteBootData',
    actions('secretsmanager', 'CreateSecret', 'DeleteSecret', 'PutSecretValue', 'TagResource'),
    BOOT_DATA,
  ),
  manageBalancers,
  ...prepareBalancers,
  ...cleanUpAfterControllers,
  ...useDiskKeys,
];

/** For an account that a Cluster names in `peering.eks.createUsersWith`. The users get no policy. */
export const managePeeringUsers = allow(
  'ManagePeeringUsers',
  actions(
    'iam',
    'CreateAccessKey',
    'CreateUser',
    'DeleteAccessKey',
    'DeleteUser',
    'GetUser',
    'ListAccessKeys',
    'TagUser',
  ),
  iamArn('user/liqo-*'),
);
