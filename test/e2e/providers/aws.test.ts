// The AWS provider against what real accounts are like. Tests call the provider directly.
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { newTeamWithLeakCheck } from '../../support/clusters/teams.ts';
import {
  awsError,
  createControllerBalancer,
  ec2,
  elb,
  fetchGroup,
  iam,
  jsonError,
  madeSince,
  queryError,
  REGION,
  tagList,
} from '../../support/providers/aws.ts';
import { draftCluster, MASTER, WORKER } from '../../support/providers/draft-cluster.ts';
import { unique } from '../../support/sandbox/sandbox.ts';

let team, before;

beforeEach(async () => {
  ({ team, before } = await newTeamWithLeakCheck());
});

const preflight = async (spec) =>
  (await draftCluster(team, spec)).once((provider) => provider.preflight());
const stall = (reason, text) => ({ reason, message: expect.stringMatching(text) });
const ranges = (count, second = 0) =>
  Array.from({ length: count }, (_, index) => `10.${second}.${index}.0/24`);
const instanceIdOf = ({ providerID }) => providerID.split('/').at(-1);

/** A cluster with a network and a balancer, which is torn down when the test ends. */
async function prepared(spec) {
  const draft = await draftCluster(team, spec);
  onTestFinished(() => (team.gate.reset(), draft.tearDown()));
  await draft.prepare();
  return draft;
}

/** Follows an edit of the account, as a cluster that is built would. */
async function refresh({ cluster }, aws) {
  await team.editAccount({ aws });
  const again = await draftCluster(team);
  Object.assign(again.cluster, cluster);
  await again.once((provider) => provider.ensureNetwork());
}

async function fetchRanges({ cluster }, name) {
  const { IpPermissions } = await fetchGroup(cluster.spec.id, name);
  return IpPermissions.flatMap(({ IpRanges }) => IpRanges.map(({ CidrIp }) => CidrIp));
}

describe('instance profiles', () => {
  test('one that is missing or has no role is refused', async () => {
    const InstanceProfileName = unique('profile');
    await team.editAccount({ aws: { instanceProfiles: { worker: InstanceProfileName } } });
    await expect(preflight()).rejects.toMatchObject(
      stall('InstanceProfileUnusable', /does not exist.* spec.aws.instanceProfiles.worker/),
    );
    await iam.createInstanceProfile({ InstanceProfileName });
    await expect(preflight()).rejects.toMatchObject(
      stall('InstanceProfileUnusable', /has no role/),
    );
  });

  test('an account that may not read them, nor its quotas or secrets, still works', async () => {
    team.gate.on('GetInstanceProfile', () => queryError('AccessDenied', 403));
    for (const action of ['GetServiceQuota', 'ListSecrets']) {
      team.gate.on(action, () => jsonError('AccessDeniedException'));
    }
    const draft = await draftCluster(team);
    await draft.prepare();
    await draft.tearDown();
    expect(await madeSince(before)).toEqual({});
  });
});

describe('quotas', () => {
  test.for([
    ['VPCs', 'L-F678F1CE', 'vpcs', 1],
    ['internet gateways', 'L-A4707A72', 'internetGateways', 1],
    ['Elastic IPs', 'L-0263D0A3', 'addresses', 3],
  ])('a cluster is refused unless its %s fit', async ([unit, code, kind, needed]) => {
    await team.editAccount({ aws: { network: { natGateways: 3 } } });
    team.gate.quotas[code] = before[kind] + needed - 1;
    await expect(preflight()).rejects.toMatchObject(
      stall(
        'QuotaExceeded',
        `${unit}, of which ${before[kind]} are in use, and the cluster needs ${needed};.* ${code}`,
      ),
    );
    team.gate.quotas[code]++;
    await expect(preflight()).resolves.toMatch(/^ami-/);
  });

  test("another cluster's NAT gateway and vCPUs count, and a cluster's own do not count twice", async () => {
    const first = await prepared();
    await first.launch(MASTER);
    await first.launch(WORKER);
    delete first.cluster.status.endpoint;
    const checkFirst = () => first.once((provider) => provider.preflight());

    Object.assign(team.gate.quotas, { 'L-FE5A380F': 1, 'L-F678F1CE': before.vpcs + 1 });
    await checkFirst();
    delete team.gate.quotas['L-F678F1CE'];
    await expect(preflight()).rejects.toMatchObject(
      stall('QuotaExceeded', `${REGION}a allows .* 1 NAT gateways`),
    );

    // moto does not say how many CPUs an instance has.
    team.gate.on('DescribeInstances', async (forward) => {
      const cpus =
        '<cpuOptions><coreCount>1</coreCount><threadsPerCore>2</threadsPerCore></cpuOptions>';
      return new Response(
        (await (await forward()).text()).replaceAll('<instanceType>', `${cpus}$&`),
      );
    });
    Object.assign(team.gate.quotas, { 'L-FE5A380F': 5, 'L-1216C47A': 7, 'L-DB2E81BA': 0 });
    await expect(preflight()).rejects.toMatchObject(
      stall('QuotaExceeded', /7 vCPUs .* 4 are in use, .* needs 4/),
    );
    await expect(
      preflight({ providerAwsSpec: { workerType: 'g4dn.xlarge' } }),
    ).rejects.toMatchObject(stall('QuotaExceeded', /0 vCPUs of G and VT/));
    team.gate.quotas['L-1216C47A'] = 1;
    await checkFirst();
    first.cluster.spec.workerNum = 2;
    await expect(checkFirst()).rejects.toMatchObject(stall('QuotaExceeded', /needs 6/));
  });
});

describe('the firewall', () => {
  test('more rules than a group takes are refused, unless the quota was raised', async () => {
    await team.editAccount({ aws: { nodePortCIDRs: ranges(50), sshCIDRs: ranges(5) } });
    await expect(preflight()).rejects.toMatchObject(
      stall('QuotaExceeded', /nodes security group needs 61 rules, and AWS allows 60/),
    );
    team.gate.quotas['L-0EA8095F'] = 61;
    await expect(preflight()).resolves.toMatch(/^ami-/);
  });

  test('a list of ranges is replaced without ever exceeding the quota', async () => {
    await team.editAccount({ aws: { allowedCIDRs: ranges(32) } });
    const draft = await prepared();
    let rules = 34;
    team.gate.on('RevokeSecurityGroupIngress', (forward) => (rules--, forward()));
    team.gate.on('AuthorizeSecurityGroupIngress', (forward) =>
      ++rules > 60 ? awsError('RulesPerSecurityGroupLimitExceeded') : forward(),
    );
    await refresh(draft, { allowedCIDRs: ranges(32, 1) });
    const admitted = (await fetchRanges(draft, 'balancer')).filter((range) =>
      range.endsWith('/24'),
    );
    expect(new Set(admitted)).toEqual(new Set(ranges(32, 1)));
  });

  test('nodes admit ESP from each other, and a second pass changes no rule', async () => {
    const draft = await prepared();
    const { GroupId, IpPermissions } = await fetchGroup(draft.cluster.spec.id, 'nodes');
    expect(IpPermissions.find(({ IpProtocol }) => IpProtocol === '50')).toMatchObject({
      UserIdGroupPairs: [{ GroupId }],
    });
    const calls = team.gate.calls.length;
    await refresh(draft, {});
    expect(
      team.gate
        .actions()
        .slice(calls)
        .filter((action) => action.endsWith('Ingress')),
    ).toEqual([]);
  });

  describe('in an existing VPC', () => {
    const NARROW = { allowedCIDRs: ['198.51.100.0/24'] };
    const lockOut = stall('InvalidNetwork', /could lock the nodes out.* spec.aws.egressCIDRs/);

    /** Uses the network of another cluster. Its public subnets have no NAT gateway on their route. */
    async function useVpc(tierOfMachines) {
      const { cluster } = await prepared();
      const { VpcId } = await fetchGroup(cluster.spec.id, 'nodes');
      const subnetsOf = async (tier) =>
        (
          await ec2.describeSubnets({
            Filters: [
              { Name: 'vpc-id', Values: [VpcId] },
              { Name: 'tag:slipway.dev/part', Values: [`${tier}-0`] },
            ],
          })
        ).Subnets.map(({ SubnetId }) => SubnetId);
      const existingVPC = {
        id: VpcId,
        privateSubnetIDs: await subnetsOf(tierOfMachines),
        publicSubnetIDs: await subnetsOf('public'),
      };
      await team.editAccount({ aws: { network: { existingVPC } } });
    }

    test("narrowed ranges need nothing more if the nodes use the VPC's NAT gateway", async () => {
      await useVpc('private');
      await team.editAccount({ aws: NARROW });
      await expect(preflight()).resolves.toMatch(/^ami-/);
    });

    test("otherwise they are not applied until the account gives the nodes' addresses", async () => {
      await useVpc('public');
      const running = await prepared();
      await expect(refresh(running, NARROW)).rejects.toMatchObject(lockOut);
      expect(await fetchRanges(running, 'balancer')).toContain('0.0.0.0/0');
      await expect(preflight()).rejects.toMatchObject(lockOut);

      await refresh(running, { egressCIDRs: ['203.0.113.7/32'] });
      const admitted = await fetchRanges(running, 'balancer');
      expect(admitted).toContain('203.0.113.7/32');
      expect(admitted).not.toContain('0.0.0.0/0');
    });
  });
});

describe('images', () => {
  async function register(Name, Architecture) {
    const { ImageId } = await ec2.registerImage({
      Name,
      Architecture,
      RootDeviceName: '/dev/sda1',
    });
    return ImageId;
  }

  test('a pattern gives the newest image that the instance types can run', async () => {
    const family = unique('capa-ami');
    const intel = await register(`${family}-1`, 'x86_64');
    // The simulator dates images to the second, and forgets their architecture.
    await sleep(1000);
    const arm = await register(`${family}-2`, 'arm64');
    team.gate.on('DescribeImages', async (forward) => {
      const text = await (await forward()).text();
      return new Response(
        text.replaceAll(
          /<imageId>(.*?)<\/imageId>/g,
          (element, id) =>
            `${element}<architecture>${id === arm ? 'arm64' : 'x86_64'}</architecture>`,
        ),
      );
    });
    await team.editAccount({ images: [{ version: 'v1.34.3', name: `${family}-*` }] });
    expect(await preflight()).toBe(intel);
    expect(
      await preflight({ providerAwsSpec: { masterType: 'm6g.large', workerType: 'm6g.large' } }),
    ).toBe(arm);
  });

  test('an Ubuntu image from an image-builder whose cloud-init fails is refused', async () => {
    const id = await register(unique('capa-ami'), 'x86_64');
    const builtBy = (release) =>
      ec2.createTags({
        Resources: [id],
        Tags: tagList({ distribution: 'Ubuntu', image_builder_version: release }),
      });
    await team.editAccount({ images: [{ version: 'v1.34.3', id }] });
    await builtBy('v0.1.48');
    await expect(preflight()).rejects.toMatchObject(stall('ImageUnusable', /v0.1.49 or later/));
    await builtBy('v0.1.49');
    expect(await preflight()).toBe(id);
  });
});

test('a machine goes to the next subnet if one is full, unless it is tied to that zone', async () => {
  const draft = await prepared();
  const fillNext = () =>
    void team.gate.next('RunInstances', () => awsError('InsufficientFreeAddressesInSubnet'));
  fillNext();
  expect((await draft.launch(WORKER)).zone).toBe(`${REGION}b`);
  fillNext();
  await expect(draft.launch({ ...MASTER, zone: `${REGION}a` })).rejects.toMatchObject({
    reason: 'QuotaExceeded',
  });
});

describe('a master that leaves the load balancer', () => {
  const SECOND = { name: 'dev-master-1', role: 'master' };
  let draft, old, next;

  /** Answers each question about the targets with the next pair of states, and records the deregistration. */
  function showStates(...pairs) {
    const seen = [];
    const member = (id, state) =>
      `<member><Target><Id>${id}</Id></Target><TargetHealth><State>${state}</State></TargetHealth></member>`;
    team.gate.on('DescribeTargetHealth', () => {
      const pair = pairs.length > 1 ? pairs.shift() : pairs[0];
      seen.push(pair.join(' '));
      return new Response(
        `<DescribeTargetHealthResponse><DescribeTargetHealthResult><TargetHealthDescriptions>${member(old, pair[0])}${member(next, pair[1])}</TargetHealthDescriptions></DescribeTargetHealthResult></DescribeTargetHealthResponse>`,
      );
    });
    team.gate.on('DeregisterTargets', (forward) => (seen.push('deregistered'), forward()));
    return seen;
  }

  beforeEach(async () => {
    draft = await prepared();
    [old, next] = [
      instanceIdOf(await draft.launch(MASTER)),
      instanceIdOf(await draft.launch(SECOND)),
    ];
  });

  test('waits for another master to be healthy, then for its own connections to end, and can come back', async () => {
    const starting = ['healthy', 'initial'];
    const serving = ['healthy', 'healthy'];
    const seen = showStates(
      starting,
      starting,
      serving,
      serving,
      ['draining', 'healthy'],
      ['unused', 'healthy'],
    );
    await draft.once((provider) => provider.leaveBalancer(MASTER));
    expect(seen.slice(seen.indexOf('deregistered') - 1)).toEqual([
      'healthy healthy',
      'deregistered',
      'draining healthy',
      'unused healthy',
    ]);

    team.gate.reset();
    await draft.once((provider) => provider.rejoinBalancer(MASTER));
    const {
      TargetGroups: [{ TargetGroupArn }],
    } = await elb.describeTargetGroups({ Names: [`slipway-${draft.cluster.spec.id}`] });
    const { TargetHealthDescriptions } = await elb.describeTargetHealth({ TargetGroupArn });
    expect(TargetHealthDescriptions.map(({ Target }) => Target.Id)).toContain(old);
  });

  test('is not waited for if it fails its health checks', async () => {
    const seen = showStates(['unhealthy', 'initial']);
    await draft.once((provider) => provider.leaveBalancer(MASTER));
    expect(seen).toEqual(['unhealthy initial']);
  });
});

describe('teardown', () => {
  test('removes the NAT gateway and its address though a security group is blocked', async () => {
    const draft = await prepared();
    await draft.once((provider) => provider.removeEndpoint());
    team.gate.on('DeleteSecurityGroup', () => awsError('DependencyViolation'));
    await expect(draft.once((provider) => provider.removeNetwork())).rejects.toThrow(
      'is still used by',
    );
    expect(Object.keys(await madeSince(before)).toSorted()).toEqual([
      'internetGateways',
      'routeTables',
      'securityGroups',
      'subnets',
      'vpcs',
    ]);
  });

  test("names a protected balancer of an Ingress, removes the others, and leaves another cluster's", async () => {
    const [ours, theirs] = [await prepared(), await prepared()];
    const ingressOf = ({ cluster: { spec } }) =>
      createControllerBalancer(spec.id, unique('ingress'), { 'elbv2.k8s.aws/cluster': spec.id });
    const { LoadBalancerArn } = await ingressOf(ours);
    await ingressOf(theirs);
    const unprotect = team.gate.on('DeleteLoadBalancer', (forward, input) =>
      input.LoadBalancerArn === LoadBalancerArn ? queryError('OperationNotPermitted') : forward(),
    );
    await expect(ours.tearDown()).rejects.toMatchObject(
      stall('DeletionProtected', LoadBalancerArn),
    );
    expect(await madeSince(before)).toMatchObject({ balancers: 3 });

    unprotect();
    void team.gate.next('DeleteTargetGroup', () => queryError('ResourceInUse'));
    await ours.once((provider) => provider.removeEndpoint());
    await ours.tearDown();
    expect(await madeSince(before)).toMatchObject({
      vpcs: 1,
      balancers: 2,
      targetGroups: 2,
      securityGroups: 4,
    });
  });
});
