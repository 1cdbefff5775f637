import { describe, expect, test } from 'vitest';
import { harvesterClusterLifecycle } from '../../../src/cluster-api/harvester-cluster/lifecycle.ts';
import { harvesterMachineLifecycle } from '../../../src/cluster-api/harvester-machine/lifecycle.ts';
import { missingPrerequisite } from '../../../src/cluster-api/harvester-machine/prerequisites.ts';

const object = (kind, name, fields, metadata) => ({
  kind,
  metadata: { namespace: 'team', name, resourceVersion: '1', ...metadata },
  ...fields,
});
const ownedBy = (kind, name) => ({
  ownerReferences: [{ apiVersion: 'cluster.x-k8s.io/v1beta2', kind, name }],
});
const LABELS = { 'cluster.x-k8s.io/cluster-name': 'demo', 'cluster.x-k8s.io/control-plane': '' };

/** A cluster whose first machine is ready to get its VM. */
const readyForVm = () => ({
  cluster: object('Cluster', 'demo', {
    spec: { infrastructureRef: { name: 'demo-hv' } },
    status: { initialization: { infrastructureProvisioned: true } },
  }),
  harvesterCluster: object(
    'HarvesterCluster',
    'demo-hv',
    {
      spec: {
        identitySecret: { namespace: 'team', name: 'identity' },
        targetNamespace: 'vms',
        loadBalancerConfig: { ipamType: 'dhcp' },
      },
    },
    ownedBy('Cluster', 'demo'),
  ),
  machine: object('Machine', 'cp-0', {
    spec: { clusterName: 'demo', bootstrap: { dataSecretName: 'boot' } },
  }),
  harvesterMachine: object(
    'HarvesterMachine',
    'cp-0',
    { spec: {} },
    { ...ownedBy('Machine', 'cp-0'), labels: { ...LABELS } },
  ),
  identity: object('Secret', 'identity'),
  bootstrap: object('Secret', 'boot'),
});

function hubOf(world) {
  const list = async ({ kind }) => Object.values(world).filter((each) => each.kind === kind);
  const get = async (resource, { name }) =>
    (await list(resource)).find(({ metadata }) => metadata.name === name);
  return { list, get };
}

const clusterInputs = (world) =>
  harvesterClusterLifecycle.readInputs(world.harvesterCluster, hubOf(world));
const machineInputs = (world) =>
  harvesterMachineLifecycle.readInputs(world.harvesterMachine, hubOf(world));
const touch = ({ metadata }) => (metadata.resourceVersion = '2');
const createVm = ({ harvesterMachine }) => (harvesterMachine.spec.providerID = 'harvester://uid');

async function checkIfWakes(readInputs, world, edit) {
  const before = JSON.stringify(await readInputs(world));
  edit(world);
  return JSON.stringify(await readInputs(world)) !== before;
}

describe("a HarvesterCluster's inputs", () => {
  test.each([
    ['change when its owner goes', true, (world) => delete world.cluster],
    ['change with its identity Secret', true, ({ identity }) => touch(identity)],
    ['change when its first control plane machine gets a VM', true, createVm],
    [
      "stay the same when its Cluster's status changes",
      false,
      ({ cluster }) => (cluster.status = {}),
    ],
    [
      "stay the same when another cluster's machine gets a VM",
      false,
      (world) => {
        world.harvesterMachine.metadata.labels['cluster.x-k8s.io/cluster-name'] = 'other';
        createVm(world);
      },
    ],
  ])('%s', async (_title, changes, edit) => {
    expect(await checkIfWakes(clusterInputs, readyForVm(), edit)).toBe(changes);
  });
});

describe('a HarvesterMachine', () => {
  test.each([
    ['nothing', () => {}, undefined],
    [
      'its owner',
      (world) => delete world.machine,
      'Waiting for a Machine of Cluster API to own this HarvesterMachine',
    ],
    [
      'its Cluster',
      (world) => delete world.cluster,
      'Waiting for the Cluster of Machine cp-0, and for the HarvesterCluster that it refers to',
    ],
    [
      'its HarvesterCluster',
      (world) => delete world.harvesterCluster,
      'Waiting for the Cluster of Machine cp-0, and for the HarvesterCluster that it refers to',
    ],
    [
      'the infrastructure',
      ({ cluster }) => (cluster.status = { infrastructureReady: false }),
      'Waiting for the infrastructure of Cluster demo',
    ],
    [
      'the name of its bootstrap data',
      ({ machine }) => delete machine.spec.bootstrap,
      'Waiting for the bootstrap data of Machine cp-0',
    ],
    [
      'its bootstrap data',
      (world) => delete world.bootstrap,
      'Waiting for the bootstrap data of Machine cp-0, in Secret boot',
    ],
  ])('that lacks %s says what it waits for', async (_what, edit, message) => {
    const world = readyForVm();
    edit(world);
    expect(missingPrerequisite(await machineInputs(world))?.message).toBe(message);
  });

  test.each([
    ['its bootstrap data', ({ bootstrap }) => touch(bootstrap), false],
    ["its Machine's failure domain", ({ machine }) => (machine.spec.failureDomain = 'b'), false],
    ['its identity Secret', ({ identity }) => touch(identity), true],
  ])(
    'is woken by a change of %s before it has a VM, and perhaps afterwards',
    async (_what, edit, afterwards) => {
      expect(await checkIfWakes(machineInputs, readyForVm(), edit)).toBe(true);
      const world = readyForVm();
      createVm(world);
      expect(await checkIfWakes(machineInputs, world, edit)).toBe(afterwards);
    },
  );

  test('lacks its Node from when the cluster has a kubeconfig until Cluster API finds that Node', async () => {
    const world = readyForVm();
    createVm(world);
    expect((await machineInputs(world)).lacksNode).toBe(false);
    world.kubeconfig = object('Secret', 'demo-kubeconfig');
    expect((await machineInputs(world)).lacksNode).toBe(true);
    world.machine.status = { nodeRef: {} };
    expect((await machineInputs(world)).lacksNode).toBe(false);
  });
});

test.each([
  ['harvesterCluster', harvesterClusterLifecycle, clusterInputs],
  ['harvesterMachine', harvesterMachineLifecycle, machineInputs],
])(
  "a %s is paused by its Cluster, or by Cluster API's annotation",
  async (name, lifecycle, readInputs) => {
    const world = readyForVm();
    const pauseReason = async () => lifecycle.pauseReason(await readInputs(world));
    expect(await pauseReason()).toBeUndefined();
    world.cluster.spec.paused = true;
    expect(await pauseReason()).toBe('Paused by spec.paused of Cluster demo');
    world[name].metadata.annotations = { 'cluster.x-k8s.io/paused': '' };
    expect(await pauseReason()).toBe('Paused by the annotation cluster.x-k8s.io/paused');
  },
);
