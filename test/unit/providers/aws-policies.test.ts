import { globSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tagsFor } from '../../../activities/providers/aws/tags.ts';
import { templateFor } from '../../../src/aws/setup/template.ts';
import { iamUserNameOf } from '../../../src/peering/credentials/principals.ts';
import { projectPath } from '../../support/programs.ts';
import { isAllowed } from '../../support/providers/iam.ts';

const SETUP = { name: 'main', namespace: 'team' };

/** The policies that the template attaches to one of its users or roles. */
const policiesOf = (holder, more) =>
  Object.values(templateFor({ ...SETUP, ...more }).Resources)
    .map(({ Properties }) => Properties)
    .filter(
      ({ PolicyDocument, Roles, Users }) =>
        PolicyDocument && (Roles ?? Users).some(({ Ref }) => Ref === holder),
    )
    .map(({ PolicyDocument }) => PolicyDocument);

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
  const published = policiesOf('MasterRole');
  /** Stands for the policy of any controller that is attached to the same role. */
  const withAnother = [
    ...published,
    { Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] },
  ];

  test.for([
    ['secretsmanager:GetSecretValue', bootDataOf(ours('instance'))],
    ['ec2:DescribeInstances', ANYTHING],
  ])('may call %s to boot and to run a cloud controller', ([action, resource]) => {
    expect(isAllowed(published, caller, action, [resource])).toBe(true);
  });

  test('may only read its own boot data if it is a worker, and not even that if the policy had no version', () => {
    const policies = policiesOf('WorkerRole');
    const mayBoot = (attached) =>
      isAllowed(attached, caller, 'secretsmanager:GetSecretValue', [bootDataOf(ours('instance'))]);
    expect(mayBoot(policies)).toBe(true);
    expect(isAllowed(policies, caller, 'ec2:DescribeInstances', [ANYTHING])).toBe(false);
    expect(mayBoot(policies.map(({ Statement }) => ({ Statement })))).toBe(false);
  });

  test.for([
    ['ec2:AuthorizeSecurityGroupIngress', ours('security-group')],
    ['ec2:CreateTags', newGroup('kubernetes.io/cluster/team')],
    ['elasticloadbalancing:CreateLoadBalancer', balancer('loadbalancer/net/a1b2/*')],
  ])('may call %s for a Service, but only with --service-balancers', ([action, resource]) => {
    const withBalancers = policiesOf('MasterRole', { hasServiceBalancers: true });
    expect(isAllowed(withBalancers, caller, action, [resource])).toBe(true);
    expect(isAllowed(published, caller, action, [resource])).toBe(false);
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
  const may = (action, resources) => isAllowed(policiesOf('StorageDriver'), {}, action, resources);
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

describe('Slipway', () => {
  const may = (action, resource, more) =>
    isAllowed(policiesOf('Slipway', more), {}, action, [resource]);
  const foreign = (type) => ({ arn: arnOf('ec2', `${type}/foreign`) });
  const inIam = (path) => `arn:aws:iam::123456789012:${path}`;
  const actionsOf = (more) =>
    policiesOf('Slipway', more).flatMap(({ Statement }) =>
      Statement.flatMap(({ Action }) => Action),
    );

  test("reaches only its own account's backups, and only if it has a bucket", () => {
    const more = { backups: { bucket: 'kept', region: 'eu-west-1' } };
    const inS3 = (path) => ({ arn: `arn:aws:s3:::${path}` });
    const own = inS3('kept/slipway/main/id/snapshot.json');
    for (const action of ['GetObject', 'PutObject', 'DeleteObject', 'AbortMultipartUpload']) {
      expect(may(`s3:${action}`, own, more)).toBe(true);
      expect(may(`s3:${action}`, own)).toBe(false);
      expect(may(`s3:${action}`, inS3('kept/slipway/main-b/id/snapshot.json'), more)).toBe(false);
    }
    expect(may('s3:ListBucket', inS3('kept'), more)).toBe(true);
    expect(may('s3:ListBucket', inS3('other'), more)).toBe(false);
    expect(isAllowed(policiesOf('MasterRole', more), {}, 's3:GetObject', [own])).toBe(false);
  });

  const SERVICES = {
    ec2: 'ec2',
    elb: 'elasticloadbalancing',
    classicElb: 'elasticloadbalancing',
    secretsManager: 'secretsmanager',
    iam: 'iam',
    quotas: 'servicequotas',
  };

  /** The calls in some source files, whether or not any test makes them. A paginator does not show its service. */
  function callsIn(pattern) {
    const code = globSync(projectPath(pattern))
      .map((file) => readFileSync(file, 'utf8'))
      .join('');
    const direct = new RegExp(
      `\\b(${Object.keys(SERVICES).join('|')})\\s*\\.([a-z])(\\w+)\\(`,
      'g',
    );
    return [
      ...[...code.matchAll(direct)].map(
        ([, client, first, rest]) => `${SERVICES[client]}:${first.toUpperCase()}${rest}`,
      ),
      ...[...code.matchAll(/\bpaginate((?:Describe|List)\w+)/g)].map(([, name]) => `:${name}`),
    ].filter((call) => !call.endsWith(':Destroy'));
  }

  test("has an action for every call in the provider's source", () => {
    const calls = callsIn('activities/providers/aws/*.ts');
    expect(new Set(calls).size).toBeGreaterThan(55);
    expect(calls.filter((call) => !actionsOf().some((action) => action.endsWith(call)))).toEqual(
      [],
    );
  });

  test("gets exactly the calls of peering with EKS from --eks-peering, on peering's users alone", () => {
    const peering = { hasEksPeering: true };
    // CreateUser with tags needs TagUser.
    const needed = new Set([...callsIn('activities/peering/**/*.ts'), 'iam:TagUser']);
    expect(new Set(actionsOf(peering)).difference(new Set(actionsOf()))).toEqual(needed);
    const user = { arn: inIam(`user/${iamUserNameOf({ consumer: 'edge' }, 'provider')}`) };
    for (const action of needed) {
      expect([
        may(action, user, peering),
        may(action, { arn: inIam('user/admin') }, peering),
      ]).toEqual([true, false]);
    }
  });

  test.for([
    ['ec2:TerminateInstances', foreign('instance')],
    ['ec2:GetConsoleOutput', foreign('instance')],
    ['ec2:DeleteVpc', foreign('vpc')],
    ['ec2:CreateRoute', foreign('route-table')],
    ['ec2:AuthorizeSecurityGroupIngress', foreign('security-group')],
    ['ec2:RunInstances', foreign('security-group')],
    ['ec2:CreateTags', { ...foreign('vpc'), 'aws:RequestTag/slipway.dev/cluster-id': 'id' }],
    ['ec2:DeleteVolume', ours('volume')],
    [
      'elasticloadbalancing:DeleteLoadBalancer',
      { arn: arnOf('elasticloadbalancing', 'loadbalancer/app/shop/1') },
    ],
    [
      'secretsmanager:GetSecretValue',
      { arn: arnOf('secretsmanager', 'secret:slipway/id/dev-master-0') },
    ],
    ['iam:PassRole', { arn: inIam('role/admin'), 'iam:PassedToService': 'ec2.amazonaws.com' }],
    ['kms:Decrypt', { arn: arnOf('kms', 'key/disks') }],
  ])('cannot call %s on what is not its business', ([action, resource]) => {
    expect(may(action, resource)).toBe(false);
  });

  test('may terminate a machine that has lost its tags', () => {
    const machine = {
      ...foreign('instance'),
      'ec2:InstanceProfile': inIam('instance-profile/slipway-main-worker'),
    };
    expect(may('ec2:TerminateInstances', machine)).toBe(true);
  });
});

test.for(['Slipway', 'MasterRole', 'StorageDriver'])(
  'the policies of %s fit in the size that IAM allows',
  (holder) => {
    const largest = { name: 'n'.repeat(48), hasEksPeering: true, hasServiceBalancers: true };
    const sizes = policiesOf(holder, largest).map((policy) => JSON.stringify(policy).length);
    expect(Math.min(...sizes)).toBeGreaterThan(0);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(6144);
  },
);
