// What is particular to each platform about worker pools. Tests call the providers directly.
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { virtualMachines } from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { volumeClaims } from '../../../src/kube/builtin.ts';
import { newTeamForTest, newTeamWithLeakCheck } from '../../support/clusters/teams.ts';
import { awsError, REGION } from '../../support/providers/aws.ts';
import { draftCluster } from '../../support/providers/draft-cluster.ts';
import { platformFixtures } from '../../support/providers/fixtures.ts';
import { addPool, harvester } from '../../support/providers/harvester.ts';
import { findInVcenter, needsVcenter, readVm, vmsIn } from '../../support/providers/vsphere.ts';
import { eventually } from '../../support/sandbox/sandbox.ts';

const MACHINE = { name: 'dev-big-worker-1', role: 'worker', pool: 'big' };
const stall = (reason, text) => ({ reason, message: expect.stringContaining(text) });
let team;

const draftWith = (pool, more) =>
  draftCluster(team, {
    workerPools: [{ name: 'big', ...(!pool.autoscale && { replicas: 1 }), ...pool }],
    ...more,
  });
const preflight = (draft) => draft.once((provider) => provider.preflight());

async function prepared(pool, more) {
  const draft = await draftWith(pool, more);
  onTestFinished(() => (team.gate.reset(), draft.tearDown()));
  await draft.prepare();
  return draft;
}

describe('AWS', () => {
  const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((letter) => REGION + letter);
  const GPU = { aws: { instanceType: 'g4dn.xlarge' } };

  beforeEach(async () => {
    ({ team } = await newTeamWithLeakCheck());
  });

  /** Gives the region a fourth zone, and leaves the GPUs to `zones`. */
  function offerGpusIn(...zones) {
    const answer = (action, set, items) => () =>
      new Response(
        `<${action}Response><${set}>${items.map((item) => `<item>${item}</item>`).join('')}</${set}></${action}Response>`,
      );
    const offer = (type) => (zone) =>
      `<instanceType>${type}</instanceType><location>${zone}</location>`;
    const all = [a, b, c, d];
    team.gate.on(
      'DescribeAvailabilityZones',
      answer(
        'DescribeAvailabilityZones',
        'availabilityZoneInfo',
        all.map((zone) => `<zoneName>${zone}</zoneName><zoneType>availability-zone</zoneType>`),
      ),
    );
    team.gate.on(
      'DescribeInstanceTypeOfferings',
      answer('DescribeInstanceTypeOfferings', 'instanceTypeOfferingSet', [
        ...all.map(offer('t3.medium')),
        ...zones.map(offer('g4dn.xlarge')),
      ]),
    );
  }

  test.for([
    ['its zones', { zones: [d] }],
    ['a zone that offers its type', GPU],
  ])('a new VPC gives a pool %s', async ([, pool]) => {
    offerGpusIn(d);
    const draft = await draftWith(pool);
    const asked = [];
    // moto has no fourth zone, so the network ends at that subnet.
    team.gate.on('CreateSubnet', (forward, { AvailabilityZone }) => {
      asked.push(AvailabilityZone);
      return AvailabilityZone === d ? awsError('InvalidParameterValue') : forward();
    });
    await preflight(draft);
    await expect(draft.once((provider) => provider.ensureNetwork())).rejects.toThrow(
      'CreateSubnet',
    );
    expect([...new Set(asked)]).toEqual([a, b, d]);
    await draft.tearDown();
  });

  test.for([
    [{ zones: [a, b, c, d] }, 'InvalidNetwork', 'can have 3 zones'],
    [
      { ...GPU, zones: [a] },
      'InstanceTypeNotFound',
      `zone ${a} does not offer g4dn.xlarge; choose another aws.instanceType of pool big`,
    ],
    [
      { aws: { instanceType: 'm6g.large' } },
      'InstanceTypeMismatch',
      'aws.instanceType of pool big',
    ],
  ])('the pool %j is refused', async ([pool, reason, text]) => {
    offerGpusIn(d);
    await expect(preflight(await draftWith(pool))).rejects.toMatchObject(stall(reason, text));
  });

  test('a pool of a built cluster can use only the zones that the cluster has and that offer its type', async () => {
    const draft = await prepared(GPU);
    offerGpusIn(c, d);
    expect(await draft.once((provider) => provider.describeNodes(MACHINE))).toMatchObject({
      gpus: { count: 1, resource: 'nvidia.com/gpu' },
      labels: {
        'node.kubernetes.io/instance-type': 'g4dn.xlarge',
        'topology.kubernetes.io/region': REGION,
      },
      zones: [{ name: c, labels: { 'topology.ebs.csi.aws.com/zone': c } }],
    });
    expect((await draft.launch(MACHINE)).zone).toBe(c);
    draft.cluster.spec.workerPools[0].zones = [d];
    await expect(preflight(draft)).rejects.toMatchObject(
      stall('ZoneNotFound', `has no subnet in ${d}`),
    );
  });

  test('a spot pool counts at its maximum, toward the quota for spot instances', async () => {
    const draft = await draftWith({
      autoscale: { min: 0, max: 3 },
      aws: { ...GPU.aws, spot: true },
    });
    Object.assign(team.gate.quotas, { 'L-DB2E81BA': 0, 'L-3819A6DF': 11 });
    await expect(preflight(draft)).rejects.toMatchObject(
      stall('QuotaExceeded', 'needs 12 (12 for pool big)'),
    );
    team.gate.quotas['L-3819A6DF'] = 12;
    await preflight(draft);
  });

  test('a spot machine fails at once if no subnet has capacity or a quota stops it, and any other is retried', async () => {
    const draft = await prepared({ aws: { spot: true } });
    const launch = () =>
      draft.once((provider) => provider.ensureMachine(MACHINE, draft.cluster.status.image));
    const requests = [];
    let code = 'InsufficientInstanceCapacity';
    team.gate.on('RunInstances', (_forward, input) => (requests.push(input), awsError(code)));

    await expect(launch()).rejects.toMatchObject(stall('MachineFailed', code));
    expect(new Set(requests.map(({ SubnetId }) => SubnetId)).size).toBe(3);
    expect(requests[0]).toMatchObject({
      'InstanceMarketOptions.SpotOptions.SpotInstanceType': 'one-time',
      'InstanceMarketOptions.SpotOptions.InstanceInterruptionBehavior': 'terminate',
    });
    code = 'MaxSpotInstanceCountExceeded';
    await expect(launch()).rejects.toMatchObject(stall('MachineFailed', code));

    code = 'InsufficientInstanceCapacity';
    delete draft.cluster.spec.workerPools[0].aws;
    await expect(launch()).rejects.toMatchObject({ name: 'Error', cause: code });
  });
});

describe('vSphere', () => {
  beforeEach(async (context) => {
    needsVcenter(context);
    team = await newTeamForTest({}, 'vSphere');
  });

  test("a machine is cloned into its zone's resource pool, and a master has its own size", async () => {
    const draft = await prepared(
      { zones: ['zone-b'] },
      { providerVsphereSpec: { masterSize: { cpus: 6 } } },
    );
    await draft.launch({ name: 'dev-master-0', role: 'master' });
    await draft.launch({ ...MACHINE, zone: 'zone-b' });
    const vms = await Promise.all((await vmsIn(team.vmFolder)).map(({ ref }) => readVm(ref)));
    expect(vms).toMatchObject([
      { resourcePool: await findInVcenter('host/DC0_C0/Resources'), 'config.hardware.numCPU': 6 },
      { resourcePool: await findInVcenter('host/DC0_H0/Resources'), 'config.hardware.numCPU': 2 },
    ]);
  });

  test("a mistake in a zone is laid at the account's door", async () => {
    const zones = [{ name: 'east', resourcePool: 'DC0_C0/Resources', datastore: 'missing' }];
    await team.editAccount({ vsphere: { zones } });
    await expect(preflight(await draftWith({ zones: ['east'] }))).rejects.toMatchObject(
      stall('DatastoreNotFound', 'correct zone east in vsphere.zones of CloudAccount'),
    );
  });
});

describe('Harvester', () => {
  beforeEach(async () => {
    team = await newTeamForTest({}, 'Harvester');
  });

  test('an IPPool must have addresses for a pool at its maximum', async () => {
    const ipPoolRef = await addPool(77, [10, 13]);
    const vmNetworkConfig = { ipPoolRef, gateway: '198.19.77.1', subnetMask: '255.255.255.0' };
    await team.editTemplate(harvesterClusterTemplates, { vmNetworkConfig });
    await preflight(await draftWith({ autoscale: { min: 0, max: 2 } }));
    await expect(
      preflight(await draftWith({ autoscale: { min: 0, max: 3 } })),
    ).rejects.toMatchObject(stall('PoolExhausted', 'no address for 1 of'));
  });

  test('the disks of a VM that someone deleted go with its machine, though its pool has gone', async () => {
    const { namespace } = team;
    const draft = await prepared(await platformFixtures.Harvester.largeMachines(team));
    const { nodeName: name } = await draft.launch(MACHINE);
    const listDisks = () => harvester.list(volumeClaims, { namespace });
    await eventually(async () => expect(await listDisks()).toHaveLength(2));
    await harvester.delete(virtualMachines, { namespace, name });
    await eventually(async () =>
      expect(await harvester.list(virtualMachines, { namespace })).toEqual([]),
    );
    expect(await listDisks()).toHaveLength(2);
    delete draft.cluster.spec.harvester.pools;
    await draft.step((provider) => provider.removeMachine(MACHINE));
    expect(await listDisks()).toEqual([]);
  });
});
