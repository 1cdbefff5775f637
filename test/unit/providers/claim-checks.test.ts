import { describe, expect, test } from 'vitest';
import { platforms } from '../../../activities/providers/index.ts';
import { planClaim } from '../../../src/clusters/claims/claim-plan.ts';
import {
  accountOn,
  claimOn,
  clusterOf,
  clusterTemplate,
  hubWith,
  machineTemplate,
  SHARED,
  stored,
} from './claims.ts';

const plan = (claim, ...changed) => planClaim(claim, hubWith(...changed), platforms);

const expectRefusal = (planning, reason, message) =>
  expect(planning).rejects.toMatchObject({ reason, message: expect.stringMatching(message) });

describe('a claim on AWS', () => {
  test('needs an image for its version in its own region', async () => {
    const account = accountOn('AWS', {
      images: [{ version: 'v1.33.4', id: 'ami-0eu', region: 'eu-west-1' }],
    });
    const inRegion = (region) => plan(claimOn('AWS', { providerAwsSpec: { region } }), account);
    await expect(inRegion('eu-west-1')).resolves.toMatchObject({ account });
    await expectRefusal(
      inRegion('us-east-1'),
      'ImageNotFound',
      'no image for v1.33.4 in us-east-1; ask',
    );
  });
});

describe('a claim on vSphere', () => {
  const VSPHERE = {
    server: '192.0.2.1:8443',
    datacenter: 'dc',
    datastore: 'ds',
    resourcePool: 'rp',
  };
  const accountWith = (settings, name) =>
    accountOn('vSphere', { vsphere: { ...VSPHERE, ...settings } }, name);
  const claimWith = (block, more) =>
    claimOn('vSphere', { providerVsphereSpec: { vcenterKcpIp: '192.0.2.100', ...block }, ...more });

  test.for([
    [{ vcenterKcpIp: '' }, 'InvalidClaim', /vcenterKcpIp must be an IPv4 address/],
    [
      { vcenterKcpIp: '10.0.3.4' },
      'InvalidClaim',
      /podCidr is 10.0.0.0\/16, which holds the API address/,
    ],
    [{ vcenterKcpIp: '10.96.0.9' }, 'InvalidClaim', /vcenterKcpIp is in the Services' range/],
    [{ vcenterKcpIp: '192.0.2.1' }, 'InvalidClaim', /vCenter's own address/],
    [{ vcenterKcpIp: '224.0.0.1' }, 'InvalidClaim', /no machine can be reached/],
    [{ podCidr: '10.96.0.0/16' }, 'InvalidClaim', /overlaps the Services' range/],
    [{ vcenterThumbprint: 'ABC' }, 'InvalidClaim', /vcenterThumbprint is not a digest/],
    [{ vmPassword: 'two\nlines' }, 'InvalidClaim', /vmPassword holds a line break/],
    [{ vcenterTemplate: 'node-1.34' }, 'ImageMismatch', /for v1.34.3, not v1.33.4/],
    [
      { vcenterIp: 'other.example' },
      'AccountNotFound',
      /vcenterIp to 192.0.2.1:8443, or leave it out/,
    ],
  ])('with %j is refused with %s', ([block, reason, message]) =>
    expectRefusal(plan(claimWith(block), accountWith()), reason, message),
  );

  test.for([
    [{ apiAddressRanges: ['192.0.2.0/28'] }, 'choose one in 192.0.2.0/28'],
    [
      { datastore: undefined },
      'vcenterDataStore is not set, and CloudAccount vsphere has no default',
    ],
  ])('is refused by an account with %o', ([settings, message]) =>
    expectRefusal(plan(claimWith(), accountWith(settings)), 'InvalidClaim', message),
  );

  test('chooses among several accounts by the address of vCenter', async () => {
    const second = accountWith({ server: 'second.example' }, 'second');
    await expectRefusal(plan(claimWith(), second), 'AccountAmbiguous', 'second.*vsphere');
    const { spec } = await plan(claimWith({ vcenterIp: 'second.example' }), second);
    expect(spec.accountName).toBe('second');
  });

  test.for([
    ['team', '^cluster first has the address 192.0.2.100'],
    ['other', '^a cluster of another namespace has the address'],
  ])('cannot have the address of a cluster in namespace %s', ([namespace, message]) =>
    expectRefusal(
      plan(claimWith(), clusterOf('first', claimWith().spec, namespace)),
      'AddressTaken',
      message,
    ),
  );
});

describe('a claim on Harvester', () => {
  const claim = claimOn('Harvester');
  const TEMPLATES = {
    clusterTemplate: 'shared',
    masterTemplate: 'shared',
    workerTemplate: 'shared',
  };
  const accountWith = (settings) =>
    accountOn('Harvester', { harvester: { ...TEMPLATES, ...settings } });
  const blankDisk = { volumeType: 'storageClass', storageClass: 'fast', volumeSize: '1Gi' };

  test.for([
    [
      'an empty key pair',
      machineTemplate(SHARED, { sshKeyPair: '' }),
      'InvalidTemplate',
      /HarvesterMachineTemplate .*shared .*sshKeyPair must not be empty/,
    ],
    [
      'a master with one CPU',
      machineTemplate(SHARED, { cpu: 1 }),
      'InvalidTemplate',
      /kubeadm needs 2 CPUs/,
    ],
    [
      'a machine without an image',
      machineTemplate(SHARED, { volumes: [blankDisk] }),
      'InvalidTemplate',
      /nothing to boot from/,
    ],
    [
      'the image of another version',
      machineTemplate(SHARED, { volumes: [{ volumeType: 'image', imageName: 'node-1.34' }] }),
      'ImageMismatch',
      /for v1.34.3, not v1.33.4/,
    ],
    [
      'a template without a spec',
      stored('HarvesterClusterTemplate', SHARED),
      'InvalidTemplate',
      /it has no spec.template.spec/,
    ],
    [
      'an invalid target namespace',
      clusterTemplate(SHARED, { targetNamespace: '' }),
      'InvalidTemplate',
      /must be the name of a namespace/,
    ],
    [
      'a forbidden target namespace',
      accountWith({ targetNamespaces: ['vms'] }),
      'InvalidTemplate',
      /does not allow; choose one of vms/,
    ],
    [
      'overlapping ranges',
      accountWith({ podCIDR: '10.96.0.0/16' }),
      'InvalidNetwork',
      /overlaps serviceCIDR/,
    ],
    [
      'a missing template',
      accountWith({ workerTemplate: 'lost' }),
      'TemplateNotFound',
      /correct spec.harvester.workerTemplate of CloudAccount harvester/,
    ],
    [
      'an unnamed template',
      accountWith({ masterTemplate: undefined }),
      'TemplateNotFound',
      /has no default masterTemplate/,
    ],
  ])('is refused for %s', ([, changed, reason, message]) =>
    expectRefusal(plan(claim, changed), reason, message),
  );

  test("that names no templates gets its account's, with the image for its version", async () => {
    const volume = { volumeType: 'image', volumeSize: '20Gi' };
    const { spec } = await plan(claim, machineTemplate(SHARED, { volumes: [volume] }));
    expect(spec.harvester.master.volumes).toEqual([{ ...volume, imageName: 'node-1.33' }]);
  });
});
