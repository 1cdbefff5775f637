// What a cluster's machines and add-ons may do. The cluster's owner can use all of these rights.
import { tagKeys } from '../tag-keys.ts';
import {
  actions,
  allow,
  API_BALANCERS,
  BOOT_DATA,
  deny,
  ec2Arns,
  prepareBalancers,
  useDiskKeys,
  type Statement,
} from './iam.ts';

const OWN_BOOT_DATA = { [`aws:ResourceTag/${tagKeys.instance}`]: '${ec2:SourceInstanceARN}' };

/** For every machine. The denials keep clusters apart, whatever other policy is attached to the role later. */
export const machineStatements: Statement[] = [
  allow('ReadOwnBootData', ['secretsmanager:GetSecretValue'], BOOT_DATA, {
    StringEquals: OWN_BOOT_DATA,
  }),
  deny('KeepOffOtherBootData', ['secretsmanager:*'], BOOT_DATA, { StringNotEquals: OWN_BOOT_DATA }),
  deny(
    'KeepOffMachinesDisksAndRoutes',
    ['ec2:*', 'ebs:*'],
    ec2Arns('instance', 'network-interface', 'route-table', 'snapshot', 'volume'),
  ),
  deny(
    'KeepOffSecurityGroupsOfOtherVpcs',
    actions(
      'ec2',
      'AuthorizeSecurityGroup*',
      'DeleteSecurityGroup',
      'ModifySecurityGroupRules',
      'RevokeSecurityGroup*',
    ),
    ec2Arns('security-group'),
    { ArnNotLike: { 'ec2:Vpc': 'arn:*:ec2:*:*:vpc/${aws:Ec2InstanceSourceVpc}' } },
  ),
  deny('KeepOffApiBalancers', ['elasticloadbalancing:*'], API_BALANCERS),
  deny('TagOnlyWhileCreating', ['ec2:CreateTags', 'ec2:DeleteTags'], '*', {
    Null: { 'ec2:CreateAction': 'true' },
  }),
  deny('WriteNoTagOfSlipway', ['ec2:*', 'elasticloadbalancing:*', 'secretsmanager:*'], '*', {
    'ForAnyValue:StringLike': { 'aws:TagKeys': 'slipway.dev/*' },
  }),
];

/** For the masters, where the cloud controller runs. */
export const lookUpNodes = allow(
  'LookUpNodes',
  actions(
    'ec2',
    'DescribeAvailabilityZones',
    'DescribeInstances',
    'DescribeInstanceTopology',
    'DescribeRegions',
  ),
  '*',
);

/** What the cloud controller needs for Services of type LoadBalancer. */
export const serviceBalancerStatements: Statement[] = [
  allow(
    'OpenFirewallsForServices',
    actions(
      'ec2',
      'AuthorizeSecurityGroupIngress',
      'CreateSecurityGroup',
      'CreateTags',
      'DeleteSecurityGroup',
      'DescribeRouteTables',
      'RevokeSecurityGroupIngress',
    ),
    '*',
  ),
  allow(
    'ManageServiceBalancers',
    actions(
      'elasticloadbalancing',
      'AddTags',
      'ApplySecurityGroupsToLoadBalancer',
      'AttachLoadBalancerToSubnets',
      'ConfigureHealthCheck',
      'CreateListener',
      'CreateLoadBalancer',
      'CreateLoadBalancerListeners',
      'CreateLoadBalancerPolicy',
      'CreateTargetGroup',
      'DeleteListener',
      'DeleteLoadBalancer',
      'DeleteLoadBalancerListeners',
      'DeleteTargetGroup',
      'DeregisterInstancesFromLoadBalancer',
      'DeregisterTargets',
      'Describe*',
      'DetachLoadBalancerFromSubnets',
      'ModifyListener',
      'ModifyLoadBalancerAttributes',
      'ModifyTargetGroup',
      'ModifyTargetGroupAttributes',
      'RegisterInstancesWithLoadBalancer',
      'RegisterTargets',
      'SetLoadBalancerPoliciesForBackendServer',
      'SetLoadBalancerPoliciesOfListener',
    ),
    '*',
  ),
  ...prepareBalancers,
];

/** For the EBS driver of one namespace's clusters. The driver's own policy reaches every cluster's volumes. */
export function storageStatements(namespace: string): Statement[] {
  const ofTeam = (source: 'RequestTag' | 'ResourceTag') => ({
    StringLike: { [`aws:${source}/${tagKeys.cluster}`]: `${namespace}/*` },
  });
  return [
    allow(
      'LookUpVolumes',
      actions(
        'ec2',
        'DescribeAvailabilityZones',
        'DescribeInstances',
        'DescribeInstanceTypes',
        'DescribeSnapshots',
        'DescribeTags',
        'DescribeVolumes',
        'DescribeVolumesModifications',
        'DescribeVolumeStatus',
      ),
      '*',
    ),
    allow('CreateVolumesForTheTeam', ['ec2:CreateVolume'], ec2Arns('volume'), ofTeam('RequestTag')),
    allow(
      'CreateSnapshotsForTheTeam',
      ['ec2:CreateSnapshot'],
      ec2Arns('snapshot'),
      ofTeam('RequestTag'),
    ),
    allow('TagOnlyWhileCreating', ['ec2:CreateTags'], ec2Arns('snapshot', 'volume'), {
      StringEquals: { 'ec2:CreateAction': ['CreateSnapshot', 'CreateVolume'] },
    }),
    allow(
      'UseWhatIsTheTeams',
      actions(
        'ec2',
        'AttachVolume',
        'CreateSnapshot',
        'CreateVolume',
        'DeleteSnapshot',
        'DeleteVolume',
        'DetachVolume',
        'ModifyVolume',
      ),
      ec2Arns('instance', 'snapshot', 'volume'),
      ofTeam('ResourceTag'),
    ),
    ...useDiskKeys,
  ];
}
