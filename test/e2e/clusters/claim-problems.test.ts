import { beforeEach, describe, expect, test } from 'vitest';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import {
  buildWorkflowOf,
  clusterKeyOf,
  fetchClaimedCluster,
  decide,
  deleteCluster,
  editClaim,
  startDeleting,
  untilBuilt,
  untilError,
} from '../../support/clusters/claims.ts';
import { newTeam, newTeamWithLeakCheck } from '../../support/clusters/teams.ts';
import {
  countAwsResources,
  ec2,
  fetchInstances,
  madeSince,
  resourcesOfCluster,
  awsError,
  REGION,
} from '../../support/providers/aws.ts';
import {
  eventually,
  hub,
  keyOf,
  slipway,
  slipwayOk,
  untilGone,
  untilRun,
  untilStatus,
  withCondition,
} from '../../support/sandbox/sandbox.ts';

let team, before;

beforeEach(async () => {
  ({ team, before } = await newTeamWithLeakCheck());
});

const approved = async (spec, options) => decide(await team.claim(spec, options), 'Approved');

/** Ends a build at its first create, for tests that only need it to have begun. */
const stopAtVpc = () => team.gate.on('CreateVpc', () => awsError('VpcLimitExceeded'));
const untilBegun = (claim) =>
  untilError(claim, 'QuotaExceeded', /CreateVpc .* VpcLimitExceeded.* raise that quota/);

describe('bad input', () => {
  test.each([
    [
      'a version with no image',
      { version: 'v1.30.0' },
      'ImageNotFound',
      /no image for v1.30.0 .* one of v1.32.3, v1.33.4, v1.34.3/,
    ],
    [
      'an unknown key pair',
      { providerAwsSpec: { sshKey: 'lost' } },
      'KeyPairNotFound',
      /no EC2 key pair named lost; correct/,
    ],
    [
      'an unknown instance type',
      { providerAwsSpec: { workerType: 't3.enormous' } },
      'InstanceTypeNotFound',
      /correct spec.providerAwsSpec.workerType/,
    ],
    [
      'an instance type of another architecture',
      { providerAwsSpec: { masterType: 'm6g.large' } },
      'InstanceTypeMismatch',
      /cannot run the x86_64 image/,
    ],
    [
      'a master too small for kubeadm',
      { providerAwsSpec: { masterType: 't3.micro' } },
      'InstanceTypeMismatch',
      /needs 2 CPUs and 1700 MiB/,
    ],
    [
      'a disk smaller than the image',
      { providerAwsSpec: { masterDiskSize: 8 } },
      'DiskTooSmall',
      /masterDiskSize to \d+ or more/,
    ],
  ])('%s is named on the claim, and nothing is made', async (_, spec, reason, text) => {
    const claim = await approved(spec);
    await untilError(claim, reason, text);
    await untilRun(`clusterclaim/${team.namespace}/request`, 'FAILED');
    expect(await fetchClaimedCluster(claim)).toBeUndefined();
    expect(team.gate.actions().filter((action) => !/^(Describe|Get)/.test(action))).toEqual([]);
    await hub.delete(clusterClaims, keyOf(claim));
    await untilGone(hub, clusterClaims, keyOf(claim));
  });

  test('the requester is warned before approval, and an edit after the error needs a new one', async () => {
    stopAtVpc();
    const claim = await team.claim({ version: 'v1.30.0' });
    await untilStatus(clusterClaims, claim, {
      phase: 'Awaiting',
      message: expect.stringContaining('no image for v1.30.0'),
    });
    const command = (verb) => slipway(verb, 'cc/request', '-n', team.namespace);
    expect((await command('retry')).stdout).toContain('has nothing to retry');
    expect((await command('approve')).stdout).toContain('But the cluster cannot be built');
    await untilError(claim, 'ImageNotFound', /v1.30.0/);
    expect((await command('approve')).stderr).toMatch(
      /^slipway: ClusterClaim \S+ is approved already/,
    );

    await editClaim(claim, { version: 'v1.34.3' });
    await untilStatus(clusterClaims, claim, { phase: 'Awaiting', message: 'Waiting for approval' });
    await decide(claim, 'Approved');
    await untilBegun(claim);
  });

  test('each correction of the account or its Secret resumes the claim, with no second approval', async () => {
    stopAtVpc();
    const credentials = { namespace: 'slipway-system', name: team.namespace };
    await team.editAccount({
      allowedNamespaces: [],
      images: [{ version: 'v1.34.3', id: 'ami-0123456789abcdef0' }],
      credentialsSecretRef: { name: credentials.name },
      addons: [
        {
          name: 'typo',
          manifest: 'kind: ConfigMap\napiVersion: v1\ndata:\n  a: ${slipway.podCidr}',
        },
      ],
      aws: { network: { cidr: '192.168.0.0/20' } },
    });
    const claim = await approved();
    await untilError(claim, 'AccountNotFound', /spec.allowedNamespaces/);
    await team.editAccount({ allowedNamespaces: [team.namespace] });
    await untilError(claim, 'InvalidAddon', /add-on typo .* podCIDR/);
    await team.editAccount({ addons: [] });
    await untilError(claim, 'InvalidAddon', /nothing installs a network plugin/);
    await team.editAccount({ addons: team.account.spec.addons });
    await untilError(claim, 'SecretNotFound', /AWS_ACCESS_KEY_ID/);

    const accept = team.gate.on('DescribeImages', () => awsError('AuthFailure', 401));
    const store = (key) =>
      hub.apply(secrets, {
        metadata: credentials,
        data: secretData({ AWS_ACCESS_KEY_ID: 'test', AWS_SECRET_ACCESS_KEY: key }),
      });
    await store('wrong');
    await untilError(claim, 'CredentialsRefused', /AuthFailure; correct the account's credentials/);
    accept();
    await store('right\n');
    await untilError(claim, 'ImageNotFound', /no available image ami-0123456789abcdef0/);
    await team.editAccount({ images: team.account.spec.images });
    await untilError(claim, 'InvalidNetwork', /podCIDR 192.168.0.0\/16 overlaps/);
    await team.editAccount({ aws: { network: { cidr: '10.0.0.0/16' } } });
    await untilBegun(claim);
  });

  test('a claim that is deleted past its finalizer and made again has lost its approval', async () => {
    const claim = await approved({ version: 'v1.30.1' });
    await untilStatus(clusterClaims, claim, { phase: 'Error' });
    await slipwayOk('pause', `clusterclaim/${claim.metadata.name}`, '-n', team.namespace);
    const { metadata, spec } = await untilStatus(clusterClaims, claim, {
      message: expect.stringContaining('slipway resume'),
    });
    await hub.delete(clusterClaims, keyOf(claim));
    await hub.patch(clusterClaims, keyOf(claim), { metadata: { finalizers: null } });
    const again = await hub.create(clusterClaims, {
      metadata: { ...keyOf(claim), finalizers: metadata.finalizers },
      spec,
    });
    await untilStatus(clusterClaims, again, { phase: 'Awaiting' });
  });

  test('of two claims for one name, exactly one gets it', async () => {
    stopAtVpc();
    const claims = await Promise.all(['first', 'second'].map((name) => approved({}, { name })));
    const { spec } = await eventually(
      async () => (await fetchClaimedCluster(claims[0])) ?? expect.unreachable(),
    );
    const [winner, loser] = spec.claim.name === 'first' ? claims : claims.toReversed();
    await untilError(
      loser,
      'NameTaken',
      new RegExp(`taken .* by claim ${spec.claim.name}; choose another`),
    );
    await untilBegun(winner);

    await hub.delete(clusterClaims, keyOf(loser));
    await untilGone(hub, clusterClaims, keyOf(loser));
    expect((await fetchClaimedCluster(winner)).metadata.deletionTimestamp).toBeUndefined();
  });
});

describe('a half-built cluster', () => {
  test('is removed when its failed claim is edited, and again when that is deleted', async () => {
    team.gate.on('AllocateAddress', () => awsError('AddressLimitExceeded'));
    const claim = await approved();
    await untilError(claim, 'QuotaExceeded', /AddressLimitExceeded/);
    await untilRun(buildWorkflowOf(claim), 'FAILED');
    expect(await madeSince(before)).toMatchObject({ vpcs: 1 });
    expect(await slipwayOk('status', 'cc/request', '-n', team.namespace)).toMatch(
      /✗ Create the network[^]*Last error\n.*AddressLimitExceeded/,
    );

    const renamed = await editClaim(claim, { clusterName: 'other' });
    await untilStatus(clusterClaims, claim, { phase: 'Awaiting', message: 'Waiting for approval' });
    expect(await madeSince(before)).toEqual({});

    await decide(claim, 'Approved');
    await untilError(claim, 'QuotaExceeded', /AddressLimitExceeded/);
    await hub.delete(clusterClaims, keyOf(claim));
    await untilGone(hub, clusterClaims, keyOf(claim));
    expect(await fetchClaimedCluster(renamed)).toBeUndefined();
  });

  test('stays when a deletion that was not confirmed gets past the admission policy', async () => {
    stopAtVpc();
    const claim = await approved();
    await untilBegun(claim);
    const cluster = await fetchClaimedCluster(claim);
    const annotate = (annotations) =>
      hub.patch(provisionedClusters, keyOf(cluster), { metadata: { annotations } });
    await annotate({ 'slipway.dev/paused': 'true' });
    await startDeleting(cluster);
    await annotate({ 'slipway.dev/paused': null, 'slipway.dev/confirm-delete': null });
    await untilStatus(
      provisionedClusters,
      cluster,
      withCondition('Stalled', { reason: 'DeletionUnconfirmed' }),
    );
    await deleteCluster(cluster);
  });

  test('outlives its claim once it has running nodes', async () => {
    await team.editAccount({
      addons: [
        ...team.account.spec.addons,
        { name: 'refused', manifest: 'apiVersion: v1\nkind: ConfigMap\ndata: { no spaces: x }' },
      ],
    });
    const claim = await approved();
    await untilError(claim, 'ResourceRefused', /add-on refused of CloudAccount/);
    await hub.delete(clusterClaims, keyOf(claim));
    await untilGone(hub, clusterClaims, keyOf(claim));
    expect((await fetchClaimedCluster(claim)).metadata.deletionTimestamp).toBeUndefined();
    expect(await madeSince(before)).toEqual(resourcesOfCluster(2));
  });

  test('is removed when it is deleted while an instance is being launched', async () => {
    const claim = await team.claim();
    let cluster;
    const deleted = team.gate.next('RunInstances', async (forward) => {
      cluster = await fetchClaimedCluster(claim);
      await startDeleting(cluster);
      return forward();
    });
    await decide(claim, 'Approved');
    await deleted;
    await untilGone(hub, provisionedClusters, clusterKeyOf(claim));
    await untilStatus(clusterClaims, claim, { phase: 'Cluster Deleted' });
    expect(
      await hub.list(secrets, { labelSelector: `slipway.dev/cluster-id=${cluster.spec.id}` }),
    ).toEqual([]);
    await hub.delete(clusterClaims, keyOf(claim));
    await untilGone(hub, clusterClaims, keyOf(claim));
  });

  test('shares nothing with its namesake in another namespace, and leaves a given VPC alone', async () => {
    const {
      Vpc: { VpcId },
    } = await ec2.createVpc({ CidrBlock: '172.16.0.0/16' });
    const {
      Subnet: { SubnetId },
    } = await ec2.createSubnet({
      VpcId,
      CidrBlock: '172.16.1.0/24',
      AvailabilityZone: `${REGION}a`,
    });
    const network = {
      existingVPC: { id: VpcId, privateSubnetIDs: [SubnetId] },
      balancerScheme: 'internal',
    };
    await team.editAccount({ aws: { network } });
    const neighbour = await newTeam({ aws: { network } });
    const given = await countAwsResources();
    const claims = [];
    for (const { gate, claim } of [team, neighbour]) {
      gate.on('RunInstances', () => awsError('VcpuLimitExceeded'));
      claims.push(await decide(await claim(), 'Approved'));
    }
    for (const claim of claims) await untilError(claim, 'QuotaExceeded', /RunInstances/);
    expect(await madeSince(given)).toEqual({ securityGroups: 6, balancers: 2, targetGroups: 2 });

    await neighbour.cleanUp();
    expect(await madeSince(given)).toEqual({ securityGroups: 3, balancers: 1, targetGroups: 1 });
    await deleteCluster(await fetchClaimedCluster(claims[0]));
    expect(await madeSince(given)).toEqual({});
    await ec2.deleteSubnet({ SubnetId });
    await ec2.deleteVpc({ VpcId });
  });
});

test('a build outlasts what AWS really does: throttling, lost answers, late lists, full zones, dying instances', async () => {
  const { gate } = team;
  const faults = [
    gate.next('CreateSubnet', () => awsError('RequestLimitExceeded', 503)),
    gate.next('AllocateAddress', (forward) => forward().then(() => undefined)),
    gate.next('CreateVpc', (forward) => {
      void gate.next(
        'DescribeVpcs',
        () => new Response('<DescribeVpcsResponse><vpcSet/></DescribeVpcsResponse>'),
      );
      return forward();
    }),
    gate
      .next('RunInstances', () => awsError('InsufficientInstanceCapacity', 500))
      .then(() =>
        gate.next('RunInstances', async (forward) => {
          const answer = await forward();
          const [{ InstanceId }] = await fetchInstances((await fetchClaimedCluster(claim)).spec.id);
          await ec2.terminateInstances({ InstanceIds: [InstanceId] });
          return answer;
        }),
      ),
  ];
  const claim = await approved();
  await Promise.all(faults);
  await untilError(claim, 'MachineFailed', /dev-master-0 .* is terminated.* replaces it/);

  await slipwayOk('retry', 'clusterclaim/request', '-n', team.namespace);
  const { status } = await untilBuilt(claim);
  expect(status.machines.map(({ name }) => name)).toEqual(['dev-master-1', 'dev-worker-0']);
  expect(await madeSince(before)).toEqual(resourcesOfCluster(2));
  const [displaced] = gate.calls.filter(({ action }) => action === 'RunInstances');
  expect(
    (await ec2.describeSubnets({ SubnetIds: [displaced.input.SubnetId] })).Subnets[0]
      .AvailabilityZone,
  ).toBe(`${REGION}b`);
});
