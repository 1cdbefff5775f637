import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tagsFor } from '../../../activities/providers/aws/tags.ts';
import { isAllowed } from '../../support/providers/iam.ts';

const statementsOf = (name) =>
  JSON.parse(readFileSync(new URL(`../../../docs/aws/${name}-policy.json`, import.meta.url)))
    .Statement;

const arnOf = (service, resource) => `arn:aws:${service}:eu-west-1:123456789012:${resource}`;
const ANYTHING = { arn: '*' };

/** A resource of a team's cluster, with the tags that Slipway gives it. */
function ownedBy(namespace, type) {
  const cluster = { metadata: { namespace, name: 'dev' }, spec: { id: namespace } };
  const tags = tagsFor({ cluster }, 'part').map(({ Key, Value }) => [
    `aws:ResourceTag/${Key}`,
    Value,
  ]);
  return {
    arn: arnOf('ec2', `${type}/${namespace}`),
    'ec2:Vpc': arnOf('ec2', `vpc/vpc-${namespace}`),
    ...Object.fromEntries(tags),
  };
}
const ours = (type) => ownedBy('team', type);
// The name starts like ours, so that a pattern without its slash would match it.
const theirs = (type) => ownedBy('team-b', type);

describe('a machine', () => {
  const caller = {
    'ec2:SourceInstanceARN': ours('instance').arn,
    'aws:Ec2InstanceSourceVpc': 'vpc-team',
  };
  const bootDataOf = ({ arn }) => ({
    arn: arnOf('secretsmanager', 'secret:slipway/id/dev-master-0-AbCdEf'),
    'aws:ResourceTag/slipway.dev/instance': arn,
  });
  const balancer = (path) => ({ arn: arnOf('elasticloadbalancing', path) });
  const newGroup = (key) => ({
    arn: arnOf('ec2', 'security-group/*'),
    'ec2:CreateAction': 'CreateSecurityGroup',
    'aws:TagKeys': [key],
  });
  const published = statementsOf('machine');
  /** Stands for the policy of any controller that is attached to the same role. */
  const withAnother = [...published, { Effect: 'Allow', Action: '*', Resource: '*' }];

  test.for([
    ['secretsmanager:GetSecretValue', bootDataOf(ours('instance'))],
    ['ec2:DescribeInstances', ANYTHING],
  ])('may call %s to boot and to run a cloud controller', ([action, resource]) => {
    expect(isAllowed(published, caller, action, [resource])).toBe(true);
  });

  test.for([
    ['ec2:AuthorizeSecurityGroupIngress', ours('security-group')],
    ['ec2:CreateTags', newGroup('kubernetes.io/cluster/team')],
    ['elasticloadbalancing:CreateLoadBalancer', balancer('loadbalancer/net/a1b2/*')],
  ])("may call %s for a Service, with the cloud controller's policy", ([action, resource]) => {
    expect(isAllowed(withAnother, caller, action, [resource])).toBe(true);
  });

  test.for([
    ['secretsmanager:GetSecretValue', bootDataOf(theirs('instance'))],
    ['secretsmanager:TagResource', bootDataOf(theirs('instance'))],
    ['secretsmanager:CreateSecret', bootDataOf({})],
    ['ec2:RunInstances', { arn: arnOf('ec2', 'instance/*') }],
    ['ec2:ModifyInstanceAttribute', theirs('instance')],
    ['ec2:TerminateInstances', theirs('instance')],
    ['ec2:DetachVolume', theirs('volume')],
    ['ec2:CreateSnapshot', theirs('volume')],
    ['ebs:GetSnapshotBlock', theirs('snapshot')],
    ['ec2:DeleteRoute', theirs('route-table')],
    ['ec2:AuthorizeSecurityGroupIngress', theirs('security-group')],
    ['ec2:CreateTags', theirs('natgateway')],
    ['ec2:DeleteTags', theirs('vpc')],
    ['ec2:CreateTags', newGroup('slipway.dev/cluster-id')],
    ['elasticloadbalancing:DeleteLoadBalancer', balancer('loadbalancer/net/slipway-id/1')],
    ['elasticloadbalancing:ModifyListener', balancer('listener/net/slipway-id/1/2')],
    ['elasticloadbalancing:RegisterTargets', balancer('targetgroup/slipway-id/1')],
  ])('cannot call %s on another cluster, whatever else its role allows', ([action, resource]) => {
    expect(isAllowed(withAnother, caller, action, [resource])).toBe(false);
  });
});

describe("a team's storage driver", () => {
  const caller = { 'aws:PrincipalTag/slipway.dev/namespace': 'team' };
  const may = (action, resources) => isAllowed(statementsOf('storage'), caller, action, resources);
  const fresh = (type) => ({ arn: arnOf('ec2', `${type}/*`) });
  /** The tags of a request apply to all of its resources. */
  const taggedFor = (namespace, ...resources) =>
    resources.map((each) => ({
      ...each,
      'aws:RequestTag/slipway.dev/cluster': `${namespace}/dev`,
    }));
  const calls = (owner) => [
    ['ec2:AttachVolume', [ours('instance'), owner('volume')]],
    ['ec2:AttachVolume', [owner('instance'), ours('volume')]],
    ['ec2:DetachVolume', [owner('instance'), owner('volume')]],
    ['ec2:DeleteVolume', [owner('volume')]],
    ['ec2:DeleteSnapshot', [owner('snapshot')]],
    ['ec2:CreateSnapshot', taggedFor('team', owner('volume'), fresh('snapshot'))],
    ['ec2:CreateVolume', taggedFor('team', owner('snapshot'), fresh('volume'))],
  ];

  test.for(calls(ours))('may call %s on its own', ([action, resources]) => {
    expect(may(action, resources)).toBe(true);
  });

  test.for([
    ...calls(theirs),
    ['ec2:CreateTags', taggedFor('team', theirs('volume'))],
    ['ec2:CreateVolume', taggedFor('team-b', fresh('volume'))],
  ])("cannot call %s on another team's machines and disks", ([action, resources]) => {
    expect(may(action, resources)).toBe(false);
  });
});
