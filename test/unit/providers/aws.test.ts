import { EC2 } from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { findMachines, removeAllMachines } from '../../../activities/providers/aws/instances.ts';
import { awsCodeOf, translateAwsError } from '../../../src/aws/errors.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { awsClientConfig } from '../../../src/sandbox/platforms/aws.ts';

const translate = (name) =>
  translateAwsError(Object.assign(new Error('Some detail.'), { name }), 'CreateVpc', 'main');

test.for([
  ['AuthFailure', 'CredentialsRefused'],
  ['UnauthorizedOperation', 'NotAuthorized'],
  ['VpcLimitExceeded', 'QuotaExceeded'],
  ['InvalidParameterValue', 'RequestRefused'],
])("AWS's error %s stalls with %s", ([code, reason]) => {
  expect(translate(code)).toMatchObject({ name: 'Stalled', reason });
  expect(awsCodeOf(translate(code))).toBe(code);
});

test.for(['RequestLimitExceeded', 'InternalError'])("AWS's error %s is retried", (code) => {
  expect(translate(code)).not.toBeInstanceOf(Stalled);
  expect(awsCodeOf(translate(code))).toBe(code);
});

test('an error about credentials leaves out its detail, which may hold a session token', () => {
  expect(translate('SignatureDoesNotMatch').message).not.toContain('Some detail');
  expect(translate('UnauthorizedOperation').message).toContain('Some detail');
});

test("an instance that has lost the tag with its machine's name is not listed as a machine", async () => {
  const instanceWith = (InstanceId, ...tags) => ({
    InstanceId,
    ClientToken: 'id-token',
    Placement: { AvailabilityZone: 'eu-west-1a' },
    Tags: [{ Key: 'slipway.dev/cluster-id', Value: 'id' }, ...tags],
  });
  const Instances = [
    instanceWith('i-1', { Key: 'slipway.dev/part', Value: 'dev-worker-0' }),
    instanceWith('i-2'),
  ];
  const ec2 = new EC2(awsClientConfig('http://127.0.0.1:1', 'eu-west-1'));
  ec2.send = async () => ({ Reservations: [{ Instances }] });
  expect(await findMachines({ ec2, cluster: { spec: { id: 'id' } } })).toMatchObject([
    { name: 'dev-worker-0', providerID: 'aws:///eu-west-1a/i-1' },
  ]);
});

test("a cluster's teardown terminates its instance that has lost the tag with its name, and no other", async () => {
  const instanceOf = (InstanceId, Value) => ({
    InstanceId,
    ClientToken: `${Value}-token`,
    State: { Name: 'running' },
    Tags: [{ Key: 'slipway.dev/cluster-id', Value }],
  });
  const Instances = [instanceOf('i-own', 'id'), instanceOf('i-foreign', 'other')];
  const ec2 = new EC2(awsClientConfig('http://127.0.0.1:1', 'eu-west-1'));
  ec2.send = async () => ({ Reservations: [{ Instances }] });
  ec2.terminateInstances = async ({ InstanceIds }) => {
    for (const { InstanceId, State } of Instances) {
      if (InstanceIds.includes(InstanceId)) State.Name = 'terminated';
    }
  };
  await removeAllMachines({ ec2, cluster: { spec: { id: 'id' } } });
  expect(Instances.map(({ State }) => State.Name)).toEqual(['terminated', 'running']);
});
