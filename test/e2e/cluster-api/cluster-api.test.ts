// Slipway as Cluster API's provider for Harvester. Each test has its own namespace on both sides.
import { beforeAll, describe, expect, test } from 'vitest';
import { guestClusterOf } from '../../../activities/cluster-api/identities.ts';
import { candidateNamesOf } from '../../../activities/providers/harvester/marks.ts';
import {
  ipPools,
  loadBalancers,
  virtualMachines,
  vmImages,
  vmInstances,
} from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusters } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { markOf } from '../../../src/api/names.ts';
import { harvesterClusterLifecycle } from '../../../src/cluster-api/harvester-cluster/lifecycle.ts';
import { omit } from '../../../src/common/json.ts';
import {
  clusterRoleBindings,
  configMaps,
  crds,
  namespaces,
  nodes,
  roleBindings,
  secretData,
  secrets,
  secretText,
  serviceAccounts,
  services,
  volumeClaims,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { inputsDigestOf, observe } from '../../../src/runtime/observation.ts';
import { addImage } from '../../../src/sandbox/platforms/harvester.ts';
import { NO_GUEST_AGENT } from '../../../src/sandbox/simulator/platforms/harvester-vms.ts';
import {
  installClusterApi,
  isFalse,
  untilCluster,
  untilMachine,
  newCapiFixture,
  deleteAndWait,
  untilCondition,
} from '../../support/cluster-api/cluster-api.ts';
import {
  addOriginalVm,
  CLOUD_PROVIDER_MANIFESTS,
  cloudProviderRequest,
  harvester,
  listHarvesterObjects,
  machineSpec,
  harvesterError,
} from '../../support/providers/harvester.ts';
import {
  eventually,
  folder,
  hub,
  keyOf,
  unique,
  untilGone,
  untilRun,
} from '../../support/sandbox/sandbox.ts';
import { staticAddressTests } from './static-addresses.ts';

const vmOf = ({ metadata: { namespace, name } }) =>
  harvester.get(virtualMachines, { namespace, name });
const balancerOf = (namespace) =>
  harvester.get(loadBalancers, { namespace, name: `${namespace}-demo-hv-lb` });
const untilEmpty = (namespace) =>
  eventually(async () => expect(await listHarvesterObjects(namespace)).toEqual([]));
async function addPlaceholder(key, ip) {
  await harvester.create(services, {
    metadata: { ...key, labels: { 'loadbalancer.harvesterhci.io/servicelb': 'true' } },
    spec: { type: 'LoadBalancer', ports: [{ name: 'api-server', port: 6443 }] },
  });
  await harvester.patch(
    services,
    key,
    { status: { loadBalancer: { ingress: [{ ip }] } } },
    'status',
  );
}
const trueTypesOf = ({ status }) =>
  new Set(status.conditions.filter((each) => each.status === 'True').map(({ type }) => type));

async function wholeLife(version, context) {
  const fixture = await newCapiFixture(version, context);
  const { namespace, gate } = fixture;
  const stub = { controlPlaneEndpoint: { host: '0.0.0.0', port: 6443 } };
  const unowned = await untilCluster(
    await fixture.addCluster(stub, { ownerReferences: [] }),
    'Ready',
    isFalse('WaitingForOwner'),
  );
  const early = await fixture.addMachine('cp-0', {}, { isControlPlane: true, bootstrap: null });
  await untilMachine(early, 'InfrastructureReady', isFalse('InfrastructureProvisioningInProgress'));
  expect([unowned.metadata.finalizers, gate.calls]).toEqual([undefined, []]);

  // The endpoint comes before any machine, since Cluster API makes none without it.
  const cluster = await untilCluster(await fixture.own(unowned), 'Ready');
  const {
    status: { address },
  } = await balancerOf(namespace);
  expect(cluster).toMatchObject({
    metadata: { finalizers: ['harvester.infrastructure.cluster.x-k8s.io'] },
    spec: { server: gate.url, controlPlaneEndpoint: { host: address, port: 6443 } },
    status: { ready: true, initialization: { provisioned: true } },
  });
  // Under the v1beta1 contract, Cluster API would fail on a list.
  const attributes = { topologyKey: 'topology.kubernetes.io/zone' };
  const zones = ['zone-a', 'zone-b'].map((name) => ({ name, controlPlane: true, attributes }));
  expect(cluster.status.failureDomains).toEqual(version === 'v1beta1' ? undefined : zones);
  expect(trueTypesOf(cluster)).toEqual(
    new Set([
      'Ready',
      'HarvesterConnectionReady',
      'TargetNamespaceReady',
      'CloudProviderConfigReady',
      'LoadBalancerReady',
      'InfrastructureReady',
    ]),
  );

  await fixture.markProvisioned();
  await untilMachine(early, 'Ready', isFalse('WaitingForBootstrapData', 'in Secret cp-0'));
  await fixture.storeBootstrap('cp-0');
  const machine = await untilMachine(early, 'Ready');
  const [vm, instance] = [await vmOf(machine), await harvester.get(vmInstances, keyOf(machine))];
  expect(machine).toMatchObject({
    spec: { providerID: `harvester://${vm.metadata.uid}` },
    status: {
      ready: true,
      initialization: { provisioned: true },
      addresses: [{ type: 'ExternalIP', address: instance.status.interfaces[0].ipAddress }],
    },
  });
  expect(trueTypesOf(machine)).toEqual(
    new Set(['Ready', 'InfrastructureReady', 'VMProvisioningReady', 'MachineCreated']),
  );
  await untilCluster(cluster, 'InitMachineCreated');
  await untilRun(`harvestermachine/${namespace}/cp-0`, 'COMPLETED');

  // A pause holds even a deletion, and changes nothing but its own condition.
  await fixture.pause(true);
  const paused = await untilMachine(machine, 'Paused');
  await untilCluster(cluster, 'Paused');
  expect(paused.status).toMatchObject({ ready: true, addresses: machine.status.addresses });
  expect(trueTypesOf(paused)).toEqual(trueTypesOf(machine).add('Paused'));
  await untilRun(`harvestermachine/${namespace}/cp-0`, 'COMPLETED');
  const callsBefore = gate.calls.length;
  await hub.delete(harvesterMachines, keyOf(machine));
  await hub.delete(harvesterClusters, keyOf(cluster));
  await untilMachine(machine, 'Paused');
  await untilCluster(cluster, 'Paused');
  // A request of the VM monitor may have been on its way when the pause came.
  expect(
    gate
      .actions()
      .slice(callsBefore)
      .filter((action) => !action.startsWith('GET virtualmachine')),
  ).toEqual([]);

  await fixture.pause(false);
  await untilGone(hub, harvesterMachines, keyOf(machine));
  await untilGone(hub, harvesterClusters, keyOf(cluster));
  await untilEmpty(namespace);
  expect(await harvester.get(namespaces, { name: namespace })).toBeDefined();
  for (const { reason } of [cluster, machine, paused, unowned].flatMap(
    ({ status }) => status.conditions,
  )) {
    expect(reason).toMatch(/^[A-Z][A-Za-z]+$/);
  }
}

describe('under the v1beta1 contract', () => {
  beforeAll(() => installClusterApi('v1beta1'));

  test('a cluster and a machine wait for their turn, are made, pause and go', (context) =>
    wholeLife('v1beta1', context));
});

describe.concurrent('under the v1beta2 contract', () => {
  beforeAll(() => installClusterApi('v1beta2'));
  const fixtureFor = (context) => newCapiFixture('v1beta2', context);

  test('a cluster and a machine wait for their turn, are made, pause and go', (context) =>
    wholeLife('v1beta2', context));

  test('every field of a machine reaches its VM', async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    const imageName = unique('image');
    await addImage(harvester, imageName, `${imageName}_x86_64.Cloud.img`);
    const cluster = await fixture.provision();
    const onSsd = { key: 'disk', operator: 'In', values: ['ssd'] };
    const workloadAffinity = {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'rack', labelSelector: { matchLabels: { app: 'db' } } },
      ],
    };
    const spec = {
      cpu: 4,
      memory: '6Gi',
      sshUser: 'operator',
      networks: ['default/vlan1', 'default/vlan2'],
      volumes: [
        {
          volumeType: 'storageClass',
          storageClass: 'harvester-longhorn',
          volumeSize: 10_000_000_000,
          bootOrder: 0,
        },
        { volumeType: 'image', imageName: `default/${imageName}_x86_64.Cloud.img`, bootOrder: 1 },
        {
          volumeType: 'image',
          imageName: `default/${imageName}`,
          volumeSize: '40.5Gi',
          bootOrder: 2,
        },
      ],
      firmware: { efi: true, secureBoot: true },
      tpm: { enabled: true, persistent: true },
      failureDomain: 'zone-a',
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: [
            { matchExpressions: [onSsd] },
            { matchExpressions: [{ key: 'fast', operator: 'Exists' }] },
          ],
        },
      },
      workloadAffinity,
    };
    const [machine, peer] = await Promise.all(
      [
        fixture.addMachine('cp-0', spec, { isControlPlane: true, failureDomain: 'zone-b' }),
        fixture.addMachine(
          'cp-1',
          { firmware: { efi: true }, tpm: { enabled: false } },
          { isControlPlane: true, bootstrap: { value: '{"ignition":{}}', format: 'ignition' } },
        ),
      ].map(async (added) => untilMachine(await added, 'Ready')),
    );
    const [
      {
        spec: { template },
      },
      peerVm,
    ] = [await vmOf(machine), await vmOf(peer)];
    const { domain, affinity, networks, volumes, hostname } = template.spec;
    expect(hostname).toBe('cp-0');
    expect(domain).toMatchObject({
      cpu: { cores: 4, sockets: 1, threads: 1 },
      memory: { guest: '6Gi' },
      resources: { limits: { cpu: '4', memory: '6Gi' } },
      firmware: { bootloader: { efi: { secureBoot: true } } },
      features: { smm: { enabled: true } },
      devices: { tpm: { persistent: true } },
    });
    const { firmware, devices } = peerVm.spec.template.spec.domain;
    expect([firmware.bootloader.efi, devices.tpm]).toEqual([{ secureBoot: false }, undefined]);
    expect(template.spec.evictionStrategy).toBe('LiveMigrateIfPossible');
    expect(template.metadata.labels['guestcluster.harvesterhci.io/name']).toBe('demo');
    expect(machine.status.failureDomain).toBe('zone-b');
    expect(networks.map(({ multus }) => multus.networkName)).toEqual(spec.networks);
    expect(machine.status.addresses).toHaveLength(2);
    expect(domain.devices.disks.map(({ bootOrder }) => bootOrder)).toEqual([
      undefined,
      1,
      2,
      undefined,
    ]);
    const claims = await Promise.all(
      volumes
        .slice(0, 3)
        .map(({ persistentVolumeClaim }) =>
          harvester.get(volumeClaims, { namespace, name: persistentVolumeClaim.claimName }),
        ),
    );
    const { storageClassName } = (
      await harvester.get(vmImages, { namespace: 'default', name: imageName })
    ).status;
    expect(
      claims.map((claim) => [claim.spec.storageClassName, claim.spec.resources.requests.storage]),
    ).toEqual([
      ['harvester-longhorn', '10G'],
      [storageClassName, '4Gi'],
      [storageClassName, '41472Mi'],
    ]);

    const inZone = { key: 'topology.kubernetes.io/zone', operator: 'In', values: ['zone-b'] };
    expect(
      affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms,
    ).toEqual([
      { matchExpressions: [onSsd, inZone] },
      { matchExpressions: [{ key: 'fast', operator: 'Exists' }, inZone] },
    ]);
    expect(affinity.podAffinity).toEqual(workloadAffinity);
    const { matchLabels } =
      affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].podAffinityTerm
        .labelSelector;
    expect(peerVm.spec.template.metadata.labels, 'masters keep apart').toMatchObject(matchLabels);
    expect(Object.keys(matchLabels)).not.toEqual([]);

    const userDataOf = async (name) =>
      secretText(
        await harvester.get(secrets, { namespace, name: `${name}-cloud-init` }),
        'userdata',
      );
    const userData = await userDataOf('cp-0');
    expect(userData).toMatch(
      /^## template: jinja\n#cloud-config\n[^]*name: '\{\{ ds.meta_data.local_hostname \}\}'/,
    );
    expect(parseDocuments(userData, 'user data')[0]).toMatchObject({
      users: [
        'default',
        { name: 'operator', ssh_authorized_keys: [expect.stringMatching(/^ssh-ed25519 /)] },
      ],
      runcmd: [expect.arrayContaining(['qemu-guest-agent.service']), 'kubeadm init'],
    });
    expect(await userDataOf('cp-1')).toBe('{"ignition":{}}');
    for (const edit of [{ cpu: 8 }, { tpm: null }]) {
      await expect(hub.patch(harvesterMachines, keyOf(machine), { spec: edit })).rejects.toThrow(
        'replace the machine',
      );
    }

    await Promise.all([machine, peer].map((each) => deleteAndWait(harvesterMachines, each)));
    await deleteAndWait(harvesterClusters, cluster);
    await untilEmpty(namespace);
  });

  test.for([
    ['no longer asks for a cloud provider', () => undefined, 'Ready', 'Provisioned'],
    ['has lost its manifests', cloudProviderRequest, 'Stalled', 'ManifestsNotFound'],
  ])(
    'a settled cluster of release 0.3.0 that %s is woken, and loses its rights in other namespaces',
    async ([, requestIn, type, reason], context) => {
      const fixture = await fixtureFor(context);
      const { namespace } = fixture;
      const added = await fixture.addCluster({ updateCloudProviderConfig: requestIn(namespace) });
      const untilRunEnds = () =>
        untilRun(
          `harvestercluster/${namespace}/demo-hv`,
          type === 'Ready' ? 'COMPLETED' : 'FAILED',
        );
      await untilCluster(added, type, { status: 'True', reason });
      const settled = await eventually(async () => {
        const cluster = await hub.get(harvesterClusters, keyOf(added));
        const seen = await observe(harvesterClusterLifecycle, cluster, hub);
        expect(cluster.status.observedInputs).toBe(seen.inputsDigest);
        return seen;
      });
      await untilRunEnds();

      const guest = guestClusterOf(added);
      const { unique: name } = candidateNamesOf(guest, 'cloud-provider');
      const labels = markOf(guest);
      const role = 'harvesterhci.io:cloudprovider';
      await harvester.create(clusterRoleBindings, {
        metadata: { name, labels },
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
        subjects: [{ kind: 'ServiceAccount', namespace, name }],
      });
      await harvester.create(serviceAccounts, { metadata: { namespace, name, labels } });
      // A late signal may have started another run, whose report would overwrite the status below.
      await untilRunEnds();
      const earlierInputs = omit(settled.inputs, 'rightsDigest');
      const status = { observedInputs: inputsDigestOf(settled.requestDigest, earlierInputs) };
      await hub.patch(harvesterClusters, keyOf(added), { status }, 'status');

      await eventually(async () => {
        expect((await harvester.get(clusterRoleBindings, { name }))?.roleRef.name).toBe(name);
        expect((await harvester.get(roleBindings, { namespace, name }))?.roleRef.name).toBe(role);
      });
      await deleteAndWait(harvesterClusters, added);
      await untilEmpty(namespace);
    },
  );

  test('an inline pool, listeners and the cloud provider config are made, follow edits and go', async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    const rke2 = { name: 'rke2-server', port: 9345, protocol: 'TCP', backendPort: 9345 };
    const builtIn = { name: 'api-server', port: 6443, protocol: 'TCP', backendPort: 6443 };
    const ipPool = {
      vmNetwork: 'default/vlan2',
      subnet: '203.0.113.160/28',
      gateway: '203.0.113.161',
      rangeStart: '203.0.113.170',
      rangeEnd: '',
    };
    const added = await fixture.addCluster({
      loadBalancerConfig: {
        ipamType: 'ippool',
        ipPool,
        description: 'For the demo',
        listeners: [{ ...builtIn, name: 'mine' }, rke2],
      },
      updateCloudProviderConfig: cloudProviderRequest(namespace),
    });
    await untilCluster(
      added,
      'CloudProviderConfigReady',
      isFalse('ManifestsNotFound', `ConfigMap ${namespace}/addons`),
    );
    const manifests = { namespace, name: 'addons' };
    await hub.create(configMaps, {
      metadata: manifests,
      data: { 'manifests.yaml': CLOUD_PROVIDER_MANIFESTS, other: 'kept' },
    });
    const cluster = await untilCluster(added, 'Ready');
    expect(cluster.spec.controlPlaneEndpoint.host).toBe('203.0.113.170');
    expect(cluster.spec.loadBalancerConfig.ipPoolRef).toBeUndefined();
    expect(trueTypesOf(cluster)).toContain('CustomIPPoolCreated');
    expect((await balancerOf(namespace)).spec).toMatchObject({
      description: 'For the demo',
      ipam: 'pool',
      ipPool: `${namespace}-demo-hv-ippool`,
      listeners: [rke2, builtIn],
    });

    const { data } = await hub.get(configMaps, manifests);
    const [first, secret] = parseDocuments(data['manifests.yaml'], 'manifests');
    expect([data.other, first.metadata.name, secret.stringData]).toEqual([
      'kept',
      'csi',
      { other: 'kept' },
    ]);
    const issued = parseStoredKubeconfig(secretText(secret, 'cloud-config'), 'cloud-config');
    expect(issued.server).toBe('https://198.51.100.2:6443');
    const review = await KubeClient.to({ ...issued, server: harvester.endpoint.server }).send({
      method: 'POST',
      path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      body: {},
    });
    expect(review.status.userInfo.username).toMatch(
      `system:serviceaccount:${namespace}:${namespace}-demo-hv-cloud-provider`,
    );

    const attachment = {
      user: review.status.userInfo.username,
      resourceAttributes: {
        namespace,
        verb: 'patch',
        group: 'kubevirt.io',
        resource: 'virtualmachines',
      },
    };
    await eventually(async () => {
      const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
      const { status } = await harvester.send({ method: 'POST', path, body: { spec: attachment } });
      expect(status.allowed, 'the storage driver attaches a volume by patching the VM').toBe(true);
    });

    const rival = await fixture.addCluster(
      { updateCloudProviderConfig: cloudProviderRequest(namespace) },
      { name: 'rival' },
    );
    await untilCluster(rival, 'CloudProviderConfigReady', isFalse('ManifestsShared', 'demo-hv'));
    await deleteAndWait(harvesterClusters, rival);
    expect((await hub.get(configMaps, manifests)).data).toEqual(data);

    const editBalancer = (loadBalancerConfig) =>
      hub.patch(harvesterClusters, keyOf(cluster), { spec: { loadBalancerConfig } });
    const dns = { name: 'dns', port: 53, protocol: 'UDP', backendPort: 30_053 };
    await untilCluster(await editBalancer({ listeners: [dns] }), 'Ready');
    expect((await balancerOf(namespace)).spec.listeners).toEqual([dns, builtIn]);
    await expect(editBalancer({ listeners: [{ ...rke2, port: 6443 }] })).rejects.toThrow(
      'belong to the built-in listener',
    );
    await untilCluster(
      await editBalancer({ listeners: [dns, dns] }),
      'LoadBalancerReady',
      isFalse('RequestRefused', 'repeats a name'),
    );
    const stuck = await untilCluster(
      await editBalancer({ listeners: [], ipamType: 'dhcp' }),
      'LoadBalancerReady',
      isFalse('AddressFixed'),
    );
    expect(stuck).toMatchObject({
      spec: { controlPlaneEndpoint: { host: '203.0.113.170' } },
      status: { ready: true },
    });

    await deleteAndWait(harvesterClusters, cluster);
    await untilEmpty(namespace);
  });

  test("namesakes in two namespaces share nothing, not even an address from the administrator's pool, which stays", async (context) => {
    const [ours, theirs] = [await fixtureFor(context), await fixtureFor(context)];
    const { namespace: targetNamespace } = ours;
    const pool = await harvester.create(ipPools, {
      metadata: { name: unique('given') },
      spec: { ranges: [{ subnet: '203.0.113.192/28' }] },
    });
    const spec = {
      targetNamespace,
      loadBalancerConfig: { ipamType: 'pool', ipPoolRef: pool.metadata.name },
    };
    const clusters = await Promise.all([ours, theirs].map((fixture) => fixture.provision(spec)));
    expect(clusters[0].spec.controlPlaneEndpoint.host).not.toBe(
      clusters[1].spec.controlPlaneEndpoint.host,
    );

    const machine = await untilMachine(
      await ours.addMachine('cp-0', {}, { isControlPlane: true }),
      'Ready',
    );
    const { labels } = (await vmOf(machine)).spec.template.metadata;
    const selecting = (await harvester.list(loadBalancers, { namespace: targetNamespace })).filter(
      (balancer) =>
        Object.entries(balancer.spec.backendServerSelector).every(([key, values]) =>
          values.includes(labels[key]),
        ),
    );
    expect(selecting.map(({ status }) => status.address)).toEqual([
      clusters[0].spec.controlPlaneEndpoint.host,
    ]);

    const before = await listHarvesterObjects(targetNamespace);
    const namesake = await theirs.addMachine('cp-0', {}, { isControlPlane: true });
    await untilMachine(
      namesake,
      'Ready',
      isFalse('NameTaken', "VM named cp-0 that is someone else's"),
    );
    await deleteAndWait(harvesterMachines, namesake);
    const impostor = await theirs.addMachine('cp-0', { providerID: machine.spec.providerID });
    await untilMachine(impostor, 'Ready', isFalse('MachineNotFound'));
    await deleteAndWait(harvesterMachines, impostor);
    expect(await listHarvesterObjects(targetNamespace)).toEqual(before);

    await deleteAndWait(harvesterMachines, machine);
    for (const cluster of clusters) await deleteAndWait(harvesterClusters, cluster);
    await untilEmpty(targetNamespace);
    expect((await harvester.get(ipPools, pool.metadata)).status.allocated).toEqual({});
  });

  test('a VM that stops, starts or is deleted shows in status, is never made again, and leaks no disk', async (context) => {
    const fixture = await fixtureFor(context);
    const cluster = await fixture.provision();
    const machine = await untilMachine(await fixture.addMachine('worker-0'), 'Ready');
    const run = (spec) => harvester.patch(virtualMachines, keyOf(machine), { spec });
    await run({ runStrategy: 'Halted' });
    expect((await untilMachine(machine, 'Ready', isFalse('VMStopped'))).status).toMatchObject({
      ready: false,
      initialization: { provisioned: true },
    });
    await run({ runStrategy: null, running: true });
    await untilMachine(machine, 'Ready');

    await fixture.storeIdentity(folder.read('members/member-1.kubeconfig'));
    const misled = await untilMachine(machine, 'Ready', isFalse('NotHarvester', 'another cluster'));
    expect(
      [misled.status.ready, misled.status.failureReason],
      'a wrong identity says nothing of the VM',
    ).toEqual([true, undefined]);
    await fixture.storeIdentity();
    await untilMachine(machine, 'Ready');

    await harvester.delete(virtualMachines, keyOf(machine));
    const lost = await untilMachine(machine, 'MachineCreated', {
      ...isFalse('MachineNotFound'),
      severity: 'Error',
    });
    expect(lost).toMatchObject({
      spec: machine.spec,
      status: {
        ready: false,
        failureReason: 'MachineNotFound',
        initialization: { provisioned: true },
      },
    });
    expect(fixture.gate.timesCalled('POST virtualmachines')).toBe(1);
    // Its cluster goes first here, so that only the machine's own record says where its disks are.
    await deleteAndWait(harvesterClusters, cluster);
    await deleteAndWait(harvesterMachines, machine);
    await untilEmpty(fixture.namespace);
  });

  test('a wrong image is named, and a VM without a guest agent has its provider id but says that it has no address', async (context) => {
    const fixture = await fixtureFor(context);
    const name = unique('talos');
    await addImage(harvester, name, name, { [NO_GUEST_AGENT]: 'true' });
    const cluster = await fixture.provision();
    const volumesOf = (imageName) => ({ volumes: [{ volumeType: 'image', imageName }] });
    const added = await fixture.addMachine('cp-0', volumesOf(name));
    await untilMachine(
      added,
      'VMProvisioningReady',
      isFalse('VMProvisioningFailed', `no image ${name} in namespace ${fixture.namespace}`),
    );
    await hub.patch(harvesterMachines, keyOf(added), { spec: volumesOf(`default/${name}`) });
    const machine = await untilMachine(added, 'Ready', isFalse('NoAddress', 'qemu-guest-agent'));
    expect(machine).toMatchObject({
      spec: { providerID: expect.stringMatching(/^harvester:/) },
      status: { ready: false, initialization: { provisioned: false } },
    });

    const interfaces = [
      { name: 'nic-1', ipAddress: '198.18.200.1' },
      { name: 'nic-2', ipAddress: 'fe80::1' },
    ];
    await harvester.patch(vmInstances, keyOf(machine), { status: { interfaces } });
    expect((await untilMachine(machine, 'Ready')).status.addresses).toEqual([
      { type: 'ExternalIP', address: '198.18.200.1' },
    ]);
    await deleteAndWait(harvesterMachines, machine);
    await deleteAndWait(harvesterClusters, cluster);
  });

  test('a machine is Ready before its Node exists, and a late Node gets its provider id', async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    const cluster = await fixture.provision();
    // Harvester's own API server plays the workload cluster, since any cluster with Nodes will do.
    await hub.create(secrets, {
      metadata: { namespace, name: 'demo-kubeconfig' },
      data: secretData({ value: folder.read('harvester.kubeconfig') }),
    });
    const machine = await untilMachine(await fixture.addMachine(unique('late')), 'Ready');
    const { name } = machine.metadata;
    await untilRun(`harvestermachine/${namespace}/${name}`, 'RUNNING');
    const cordon = { key: 'cordon', effect: 'NoSchedule' };
    const taints = [
      { key: 'node.cloudprovider.kubernetes.io/uninitialized', effect: 'NoSchedule' },
      cordon,
    ];
    await harvester.create(nodes, {
      metadata: {
        name,
        labels: {
          'topology.kubernetes.io/zone': 'zone-a',
          'node-role.kubernetes.io/control-plane': '',
        },
      },
      spec: { taints },
    });
    await untilRun(`harvestermachine/${namespace}/${name}`, 'COMPLETED');
    expect((await harvester.get(nodes, { name })).spec).toEqual({
      providerID: machine.spec.providerID,
      taints: [cordon],
    });
    await harvester.delete(nodes, { name });
    await deleteAndWait(harvesterMachines, machine);
    await deleteAndWait(harvesterClusters, cluster);
  });

  test('a missing, foreign or incomplete identity is named, and so is whatever holds up a deletion, which resumes by itself', async (context) => {
    const [fixture, neighbour] = [await fixtureFor(context), await fixtureFor(context)];
    const { gate, identitySecret } = neighbour;
    const added = await fixture.addCluster({ identitySecret });
    const refused = await untilCluster(
      added,
      'HarvesterConnectionReady',
      isFalse('HarvesterAuthenticationFailed', 'slipway.dev/shared-with'),
    );
    expect(refused.status).toMatchObject({
      ready: false,
      failureReason: 'IdentitySecretUnavailable',
    });
    const share = async (kubeconfig) => {
      await neighbour.storeIdentity(kubeconfig);
      await hub.patch(secrets, identitySecret, {
        metadata: { annotations: { 'slipway.dev/shared-with': `other, ${fixture.namespace}` } },
      });
    };
    await share(gate.kubeconfig.replace('cluster: harvester', 'cluster: lost'));
    await untilCluster(
      added,
      'Ready',
      isFalse('MalformedIdentitySecret', 'lacks the cluster or the user'),
    );
    expect(gate.calls).toEqual([]);
    await share();
    const cluster = await untilCluster(added, 'Ready');
    expect(cluster.status.failureReason).toBeUndefined();

    await hub.delete(secrets, identitySecret);
    await hub.delete(harvesterClusters, keyOf(cluster));
    expect(
      (await untilCluster(cluster, 'Ready', isFalse('IdentitySecretUnavailable'))).status
        .failureReason,
    ).toBeUndefined();
    const recover = gate.on('*', () => undefined);
    await share();
    await untilCluster(
      cluster,
      'Ready',
      isFalse('HarvesterConnectionFailed', `cannot reach ${gate.url}`),
    );
    recover();
    await untilGone(hub, harvesterClusters, keyOf(cluster));
    await untilEmpty(fixture.namespace);
  });

  test('an object that never created anything is deleted without an owner or an identity, and one that another product manages is not touched', async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    const managed = await fixture.addCluster(
      {},
      { name: 'managed', annotations: { 'cluster.x-k8s.io/managed-by': '' } },
    );
    const annotated = await fixture.addCluster(
      {},
      { name: 'moving', annotations: { 'cluster.x-k8s.io/paused': '' } },
    );
    const lost = await fixture.addCluster({ identitySecret: { name: 'lost' } });
    const orphan = await hub.create(harvesterMachines, {
      metadata: {
        namespace,
        name: 'orphan',
        finalizers: ['harvestermachine.infrastructure.cluster.x-k8s.io/finalizer'],
      },
      spec: machineSpec(),
    });
    await untilCluster(lost, 'Ready', isFalse('IdentitySecretUnavailable'));
    expect((await untilCluster(annotated, 'Paused')).metadata.finalizers).toBeUndefined();
    await deleteAndWait(harvesterClusters, lost);
    await deleteAndWait(harvesterMachines, orphan);
    expect(fixture.gate.calls).toEqual([]);
    expect(await hub.get(harvesterClusters, keyOf(managed))).toEqual(managed);
  });

  test('a machine waits for its image and its quota, and neither a lost answer nor a move to another hub makes anything twice', async (context) => {
    const fixture = await fixtureFor(context);
    const { gate, namespace } = fixture;
    const cluster = await fixture.provision();
    const image = await harvester.create(vmImages, {
      metadata: { namespace, name: 'new' },
      spec: { displayName: 'new', sourceType: 'upload' },
      // An image has its storage class and its size while it is still being downloaded.
      status: {
        storageClassName: 'harvester-longhorn',
        virtualSize: 1,
        progress: 40,
        conditions: [{ type: 'Imported', status: 'Unknown' }],
      },
    });
    const volumes = [{ volumeType: 'image', imageName: 'new', volumeSize: '10Gi' }];
    const added = await fixture.addMachine('cp-0', { volumes });
    await untilMachine(
      added,
      'Ready',
      isFalse('WaitingForHarvester', 'to import image new .40% done'),
    );
    const lostAnswer = gate
      .next('POST virtualmachines', () =>
        harvesterError(422, 'admission webhook denied the request: insufficient resource quota'),
      )
      .then(() => gate.next('POST virtualmachines', (forward) => forward().then(() => undefined)));
    await harvester.patch(vmImages, image.metadata, {
      status: { progress: 100, conditions: [{ type: 'Imported', status: 'True' }] },
    });
    await lostAnswer;
    const machine = await untilMachine(added, 'Ready');
    const made = await listHarvesterObjects(namespace);

    // As clusterctl does it: pause, copy without status, take the finalizers off, delete, resume.
    await fixture.copyEndpoint(cluster);
    await fixture.pause(true);
    for (const [kind, { metadata, spec }] of [
      [harvesterMachines, machine],
      [harvesterClusters, cluster],
    ]) {
      await untilCondition(kind, { metadata }, 'Paused');
      await hub.patch(kind, metadata, { metadata: { finalizers: null } });
      await deleteAndWait(kind, { metadata });
      await hub.create(kind, {
        metadata: {
          ...keyOf({ metadata }),
          labels: metadata.labels,
          ownerReferences: metadata.ownerReferences,
        },
        spec,
      });
    }
    await fixture.pause(false);
    expect((await untilMachine(machine, 'Ready')).spec).toEqual(machine.spec);
    expect((await untilCluster(cluster, 'Ready')).spec).toEqual(cluster.spec);

    // A ClusterClass that holds the stub writes it back, and is not fought.
    const stubbed = await hub.patch(harvesterClusters, keyOf(cluster), {
      spec: { controlPlaneEndpoint: { host: '0.0.0.0' } },
    });
    expect((await untilCluster(cluster, 'Ready')).metadata.generation).toBe(
      stubbed.metadata.generation,
    );
    expect(await listHarvesterObjects(namespace)).toEqual(made);
    expect(['POST virtualmachines', 'POST loadbalancers'].map(gate.timesCalled)).toEqual([1, 1]);
    await deleteAndWait(harvesterMachines, machine);
    await deleteAndWait(harvesterClusters, cluster);
    await untilEmpty(namespace);
  });

  test("the original provider's balancer and pool are taken over, and a machine with a foreign provider id is not declared lost", async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    const ipPoolRef = `${namespace}-demo-hv-ippool`;
    const ipPool = {
      vmNetwork: 'default/vlan1',
      subnet: '203.0.113.208/28',
      gateway: '203.0.113.209',
    };
    const backendServerSelector = { 'harvestercluster/machinetype': ['controlplane-demo'] };
    await harvester.create(namespaces, { metadata: { name: namespace } });
    await harvester.create(ipPools, {
      metadata: { name: ipPoolRef },
      spec: {
        description: "IP Pool for the control plane's LB of cluster demo-hv",
        ranges: [{ subnet: ipPool.subnet }],
      },
    });
    await harvester.create(loadBalancers, {
      metadata: { namespace, name: `${namespace}-demo-hv-lb` },
      spec: {
        ipam: 'pool',
        ipPool: ipPoolRef,
        backendServerSelector,
        healthCheck: { port: 6443, periodSeconds: 30, timeoutSeconds: 60 },
        listeners: [{ name: 'api-server', port: 6443, backendPort: 6443, protocol: 'TCP' }],
      },
    });
    const spec = {
      controlPlaneEndpoint: { host: '203.0.113.210', port: 6443 },
      loadBalancerConfig: { ipamType: 'pool', ipPool, ipPoolRef },
    };
    await fixture.copyEndpoint({ spec });
    const cluster = await fixture.provision(spec);
    const { spec: taken } = await balancerOf(namespace);
    expect(taken.backendServerSelector).toEqual(backendServerSelector);
    expect(taken.healthCheck).toMatchObject({ periodSeconds: 5, timeoutSeconds: 3 });
    expect(fixture.gate.timesCalled('POST loadbalancers')).toBe(0);

    const machine = await untilMachine(
      await fixture.addMachine('old', { providerID: 'rke2://old' }),
      'Ready',
      isFalse('ForeignProviderID'),
    );
    expect(machine.status.failureReason).toBeUndefined();
    await deleteAndWait(harvesterMachines, machine);
    await deleteAndWait(harvesterClusters, cluster);
    await untilEmpty(namespace);
  });

  test('a placeholder that never got a balancer gives its address back to the pool', async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    const [host, key] = ['203.0.113.226', { namespace, name: `${namespace}-demo-hv-lb` }];
    const status = {
      total: 13,
      available: 12,
      lastAllocated: host,
      allocated: { [host]: `${namespace}/${key.name}` },
    };
    const pool = await harvester.create(ipPools, {
      metadata: { name: unique('given') },
      spec: { ranges: [{ subnet: '203.0.113.224/28' }] },
      status,
    });
    await harvester.create(namespaces, { metadata: { name: namespace } });
    await addPlaceholder(key, host);
    await fixture.pause(true);
    const cluster = await fixture.addCluster(
      {
        controlPlaneEndpoint: { host, port: 6443 },
        loadBalancerConfig: { ipamType: 'pool', ipPoolRef: pool.metadata.name },
      },
      { finalizers: ['harvester.infrastructure.cluster.x-k8s.io/finalizer'] },
    );
    await hub.delete(harvesterClusters, keyOf(cluster));
    await fixture.pause(false);
    await untilGone(hub, harvesterClusters, keyOf(cluster));
    await untilEmpty(namespace);
    expect((await harvester.get(ipPools, pool.metadata)).status).toMatchObject({
      available: 13,
      allocatedHistory: status.allocated,
    });
  });

  test("the original provider's placeholder and VM are taken over, and removed with their cluster", async (context) => {
    const fixture = await fixtureFor(context);
    const { namespace } = fixture;
    await harvester.create(namespaces, { metadata: { name: namespace } });
    await addPlaceholder({ namespace, name: `${namespace}-demo-hv-lb` }, '198.51.100.5');
    const vm = await addOriginalVm(namespace, 'old');

    const spec = { controlPlaneEndpoint: { host: '198.51.100.5', port: 6443 } };
    await fixture.copyEndpoint({ spec });
    const cluster = await fixture.provision(spec);
    expect(cluster.spec.controlPlaneEndpoint.host).toBe('198.51.100.5');
    const machine = await untilMachine(
      await fixture.addMachine('old', { providerID: `harvester://${vm.metadata.uid}` }),
      'Ready',
    );
    expect(fixture.gate.timesCalled('POST virtualmachines')).toBe(0);
    await deleteAndWait(harvesterMachines, machine);
    await deleteAndWait(harvesterClusters, cluster);
    await untilEmpty(namespace);
  });

  staticAddressTests(fixtureFor);
});

test('the CRDs tell Cluster API that they keep both of its contracts', async () => {
  for (const plural of [
    'harvesterclusters',
    'harvestermachines',
    'harvesterclustertemplates',
    'harvestermachinetemplates',
  ]) {
    const { metadata } = await hub.get(crds, { name: `${plural}.infrastructure.cluster.x-k8s.io` });
    expect(metadata.labels).toMatchObject({
      'cluster.x-k8s.io/v1beta1': 'v1alpha1_v1beta1',
      'cluster.x-k8s.io/v1beta2': 'v1alpha1_v1beta1',
    });
  }
});
