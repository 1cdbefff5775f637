import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { mirrorMachines } from '../../../activities/clusters/autoscaler-objects/machine-objects.ts';
import { ensureMemberAccess } from '../../../activities/clusters/autoscaling/member-access.ts';
import {
  autoscalerAnnotations as keys,
  machineObjects,
  machineSets,
} from '../../../src/api/autoscaler.ts';
import {
  autoscalerDeployment,
  deploymentHealthOf,
} from '../../../src/clusters/autoscaling/deployment.ts';
import { planMachineSets } from '../../../src/clusters/autoscaling/machine-sets.ts';
import { findAutoscalerChange } from '../../../src/clusters/autoscaling/observation.ts';
import { scaleRequestsOf } from '../../../src/clusters/autoscaling/requests.ts';
import {
  autoscalerImageFor,
  checkAutoscaling,
} from '../../../src/clusters/autoscaling/settings.ts';
import { secretData, secrets, secretText } from '../../../src/kube/builtin.ts';
import { createAuthority } from '../../../src/pki/certificates.ts';
import { MemoryServer } from '../../support/kube/memory-server.ts';

const namespace = 'slipway-autoscaler-id';
const clusterWith = (pool, status = {}) => ({
  metadata: { namespace: 'team', name: 'dev', uid: 'uid' },
  spec: { id: 'id', workerPools: [pool] },
  status,
});
const machinesIn = (zones) =>
  zones.map((zone, index) => ({
    name: `m${index}`,
    role: 'worker',
    pool: 'gpu',
    phase: 'Joined',
    zone,
  }));

function plan({ min = 0, max = 4, pool: fields, possible = ['a', 'b', 'c'], status, ...state }) {
  const pool = { name: 'gpu', autoscale: { min, max }, ...fields };
  const template = {
    cpus: 4,
    memory: '16Gi',
    disk: '100Gi',
    gpus: { count: 1, resource: 'nvidia.com/gpu' },
    architecture: 'arm64',
    labels: { 'kubernetes.io/arch': 'arm64' },
    zones: possible.map((name) => ({ name, labels: { 'csi/zone': name } })),
  };
  return planMachineSets({
    cluster: clusterWith(pool, status),
    pool,
    template,
    isHeld: false,
    existing: [],
    ...state,
  });
}

const summaryOf = (sets) =>
  sets.map(
    ({ metadata, spec }) =>
      `${metadata.name} ${spec.minReplicas}<=${spec.replicas}<=${spec.maxReplicas}`,
  );
const withCounts = (sets, ...counts) =>
  sets.map((set, index) => ({ ...set, spec: { ...set.spec, replicas: counts[index] } }));
const inTwoZones = { pool: { zones: ['a', 'b'] } };

describe("a pool's MachineSets", () => {
  test.for([
    [
      'share the bounds among the zones',
      { ...inTwoZones, min: 1, max: 5 },
      ['gpu.a 1<=1<=3', 'gpu.b 0<=0<=2'],
    ],
    [
      'are one on a platform without zones',
      { possible: [], status: { machines: machinesIn([undefined]) } },
      ['gpu 0<=1<=4'],
    ],
    ['are pinned to one zone if the pool names none', {}, ['gpu.a 0<=0<=4']],
    [
      'stay in the recorded zone while the pool is empty',
      { status: { autoscaler: { zones: { gpu: ['c'] } } } },
      ['gpu.c 0<=0<=4'],
    ],
    [
      'leave an empty zone that no longer has the machines',
      { status: { autoscaler: { zones: { gpu: ['z'] } } } },
      ['gpu.a 0<=0<=4'],
    ],
    [
      'keep the machines of a pool that was spread',
      { max: 3, status: { machines: machinesIn(['a', 'c', 'c']) } },
      ['gpu.c 0<=2<=2', 'gpu.a 0<=1<=1'],
    ],
    [
      'keep the size of a pool that was spread unevenly',
      { status: { machines: machinesIn(['a', 'a', 'a', 'b']) } },
      ['gpu.a 0<=2<=2', 'gpu.b 0<=2<=2'],
    ],
    [
      'have no more zones than machines',
      { max: 1, status: { machines: machinesIn(['a', 'b']) } },
      ['gpu.a 0<=1<=1'],
    ],
    [
      'start from the recorded count',
      { status: { pools: [{ name: 'gpu', replicas: 3 }], machines: machinesIn(['b']) } },
      ['gpu.b 0<=3<=4'],
    ],
    [
      'take the count along to another zone',
      { pool: { zones: ['b'] }, existing: plan({}), status: { machines: machinesIn(['a', 'a']) } },
      ['gpu.b 0<=2<=4'],
    ],
    [
      "keep the autoscaler's count",
      {
        existing: withCounts(plan({}), 1),
        status: { pools: [{ name: 'gpu', replicas: 2 }], machines: machinesIn(['a', 'a']) },
      },
      ['gpu.a 0<=1<=4'],
    ],
    [
      'bring the count inside new bounds',
      { ...inTwoZones, min: 2, max: 2, existing: withCounts(plan(inTwoZones), 2, 0) },
      ['gpu.a 1<=1<=1', 'gpu.b 1<=1<=1'],
    ],
  ])('%s', ([, given, expected]) => {
    expect(summaryOf(plan(given))).toEqual(expected);
  });

  test('have valid names whatever the zones are called', () => {
    const names = plan({ pool: { zones: ['Rack_1', 'rack_1', 'x'.repeat(63)] } }).map(
      ({ metadata }) => metadata.name,
    );
    expect(new Set(names).size).toBe(3);
    for (const name of names) expect(name).toMatch(/^gpu\.[a-z0-9]{1,38}$/);
  });

  test('describe a Node for scaling from zero, and drop what the pool no longer has', () => {
    const taints = [
      { key: 'node.cilium.io/agent-not-ready', effect: 'NoExecute' },
      { key: 'gpu', effect: 'NoSchedule' },
      { key: 'a', value: 'b', effect: 'NoExecute' },
    ];
    const [set] = plan({ pool: { labels: { tier: 'x' }, taints } });
    expect(set.metadata.annotations).toMatchObject({
      [keys.cpu]: '4',
      [keys.memory]: '16Gi',
      [keys.disk]: '100Gi',
      [keys.gpuCount]: '1',
      [keys.gpuType]: 'nvidia.com/gpu',
      [keys.labels]: 'kubernetes.io/arch=arm64,csi/zone=a,tier=x,slipway.dev/pool=gpu',
      [keys.taints]: 'gpu:NoSchedule,a=b:NoExecute',
    });
    set.metadata.annotations.byHand = 'stays';
    const [{ metadata }] = plan({ existing: [set] });
    expect([metadata.annotations[keys.taints], metadata.annotations.byHand]).toEqual([
      undefined,
      'stays',
    ]);
  });

  test('tell the autoscaler that they are at their minimum while they are held', () => {
    const [set] = plan({ existing: withCounts(plan({}), 3), isHeld: true });
    expect(set).toMatchObject({
      metadata: { annotations: { [keys.minSize]: '3' } },
      spec: { held: true, minReplicas: 0 },
    });
  });
});

const named = (name) => ({
  metadata: { namespace, name, annotations: { [keys.deleteMachine]: '' } },
  spec: {},
});

test('a request has the zone of each machine, and names only machines of its pool', () => {
  const machines = [...machinesIn(['a', 'b']), { name: 'master' }];
  const requests = scaleRequestsOf(
    withCounts(plan(inTwoZones), 2, 1),
    ['m1', 'master', 'gone'].map(named),
    machines,
  );
  expect([...requests]).toEqual([['gpu', { count: 3, zones: ['a', 'a', 'b'], unwanted: ['m1'] }]]);
});

test("a change of the count or a named machine is pending work, and another cluster's is not", async () => {
  const { client: hub } = new MemoryServer('hub');
  const cluster = clusterWith({ name: 'gpu', autoscale: { min: 0, max: 4 } }, { readyNodes: 1 });
  const catchUp = async () => {
    const change = await findAutoscalerChange(cluster, hub);
    if (change) cluster.status.autoscaler = { observed: change.split('/')[1] };
    return change !== undefined;
  };
  const set = await hub.create(machineSets, plan({})[0]);
  await catchUp();
  await hub.create(machineObjects, { metadata: { ...named('m0').metadata, namespace: 'other' } });
  await hub.patch(machineSets, set.metadata, { status: { replicas: 1 } });
  expect(await catchUp()).toBe(false);
  await hub.patch(machineSets, set.metadata, { spec: { replicas: 2 } });
  expect(await catchUp()).toBe(true);
  await hub.create(machineObjects, named('m0'));
  expect([await catchUp(), await catchUp()]).toEqual([true, false]);
});

test('a Machine whose drain was given up is made again, unless the autoscaler named it', async () => {
  const calls = [];
  const record =
    (verb) =>
    async (_, { name, metadata }) =>
      calls.push(`${verb} ${name ?? metadata.name}`);
  const hub = { patch: record('release'), apply: record('apply') };
  const deleting = {
    deletionTimestamp: '2026-01-01T00:00:00Z',
    finalizers: ['scaling.slipway.dev/retiring'],
  };
  const objects = [
    { ...named('m0').metadata, ...deleting },
    { namespace, name: 'm1', ...deleting },
  ].map((metadata) => ({ metadata, spec: {} }));
  const sets = plan({}).map((set) => ({ ...set, metadata: { ...set.metadata, uid: 'set' } }));
  await mirrorMachines({ hub, sets }, machinesIn(['a', 'a']), objects);
  expect(calls).toEqual(['release m1', 'apply m1']);
});

test("the autoscaler's credential follows the account's proxy, and is renewed for a new user", async () => {
  const { client: hub } = new MemoryServer('hub');
  const { cert, key } = await createAuthority('ca');
  await hub.create(secrets, {
    metadata: { namespace: 'slipway-system', name: 'id-ca' },
    data: secretData({ 'tls.crt': cert, 'tls.key': key }),
  });
  const cluster = clusterWith({}, { endpoint: 'api.invalid:6443' });
  async function ensure(apiProxyURL) {
    const users = new Set();
    const client = {
      applyManifest: ({ subjects = [] }) => subjects.forEach(({ name }) => users.add(name)),
    };
    const access = await ensureMemberAccess(
      { hub, cluster, client, account: { spec: { apiProxyURL } } },
      cluster,
    );
    const kubeconfig = secretText(
      await hub.get(secrets, { namespace, name: 'cluster-autoscaler' }),
      'value',
    );
    return { ...access, users: [...users], kubeconfig };
  }
  expect((await ensure()).kubeconfig).not.toContain('proxy-url');
  const proxy = 'http://proxy.invalid:3128';
  const first = await ensure(proxy);
  expect(first.kubeconfig).toContain(`proxy-url: ${proxy}`);
  expect(await ensure(proxy)).toEqual(first);

  vi.setSystemTime(first.renewsAt + 1000);
  onTestFinished(() => vi.useRealTimers());
  const renewed = await ensure(proxy);
  expect(renewed.users).toHaveLength(1);
  expect(renewed.users).not.toEqual(first.users);
  expect(renewed.kubeconfigDigest).not.toBe(first.kubeconfigDigest);
});

describe('the Deployment', () => {
  test.for([
    ['v1.33.4', {}, 'registry.k8s.io/autoscaling/cluster-autoscaler:v1.33.1'],
    ['v1.40.2', { repository: 'mirror:5000/ca' }, 'mirror:5000/ca:v1.40.0'],
    ['v1.34.3', { repository: 'ca', tags: 'v1.33.9,v1.34.7' }, 'ca:v1.34.7'],
  ])('has the image for %s', ([version, settings, image]) => {
    expect(autoscalerImageFor(version, settings)).toBe(image);
  });

  test('is refused for a tag without a version, and for a cluster that is too old', () => {
    expect(() => autoscalerImageFor('v1.34.3', { tags: 'latest' })).toThrow('names no minor');
    const workerPools = [{ name: 'gpu', autoscale: { min: 0, max: 1 } }];
    expect(() => checkAutoscaling({ version: 'v1.26.9', workerPools }, {})).toThrow(
      'v1.27 or later',
    );
  });

  test('waits for a machine longer than Slipway does', () => {
    const { spec } = autoscalerDeployment({ id: 'id', joinTimeoutSeconds: 1200 });
    expect(spec.template.spec.containers[0].args).toContain('--max-node-provision-time=2700s');
  });

  const progress = (status, reason) => ({ conditions: [{ type: 'Progressing', status, reason }] });
  test.for([
    ['Starting', { observedGeneration: 1, availableReplicas: 1, updatedReplicas: 1 }],
    ['Starting', progress('True', 'ReplicaSetUpdated')],
    ['Running', { availableReplicas: 1, updatedReplicas: 1 }],
    ['Failing', progress('False', 'ProgressDeadlineExceeded')],
    ['Failing', progress('True', 'NewReplicaSetAvailable')],
    ['Failing', { conditions: [{ type: 'ReplicaFailure', status: 'True', message: 'quota' }] }],
  ])('is %s with the status %j', ([state, status]) => {
    const deployment = {
      metadata: { generation: 2 },
      status: { observedGeneration: 2, ...status },
    };
    expect(deploymentHealthOf(deployment).state).toBe(state);
  });
});
