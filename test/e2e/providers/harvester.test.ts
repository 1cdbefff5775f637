import { afterEach, beforeEach, expect, test } from 'vitest';
import { findServerForGuests } from '../../../activities/providers/harvester/guest-server.ts';
import {
  loadBalancers,
  virtualMachines,
  vmImages,
  vmInstances,
  vmNetworks,
} from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import {
  clusterRoleBindings,
  configMaps,
  fromBase64,
  namespaces,
  roleBindings,
  secrets,
  secretText,
  storageClasses,
} from '../../../src/kube/builtin.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { addImage } from '../../../src/sandbox/platforms/harvester.ts';
import { readBootData } from '../../../src/sandbox/simulator/boot-data.ts';
import { decide, connectAsOwner, untilBuilt, untilError } from '../../support/clusters/claims.ts';
import { expectKubeadmAccepts } from '../../support/clusters/kubeadm.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { draftCluster, MASTER, WORKER } from '../../support/providers/draft-cluster.ts';
import {
  addPool,
  allocationsIn,
  cardsOf,
  CLOUD_PROVIDER_MANIFESTS,
  cloudProviderRequest,
  harvester,
  IMAGE,
  listHarvesterObjects,
  machineSpec,
  harvesterError,
} from '../../support/providers/harvester.ts';
import { eventually, hub, unique, untilGone } from '../../support/sandbox/sandbox.ts';

let team;

beforeEach(async () => {
  team = await newTeam({}, 'Harvester');
});
afterEach(async () => {
  await team.cleanUp();
  await eventually(async () => expect(await listHarvesterObjects(team.namespace)).toEqual([]));
});

const editMachines = (spec) => team.editTemplate(harvesterMachineTemplates, spec);
const editCluster = (spec) => team.editTemplate(harvesterClusterTemplates, spec);
const imageVolume = (more) => ({ volumes: [{ volumeType: 'image', imageName: IMAGE, ...more }] });

const addressesFrom = (ipPoolRefs, subnet) => ({
  vmNetworkConfig: { ipPoolRefs, gateway: `198.19.${subnet}.1`, subnetMask: '255.255.255.0' },
});
const untilRunning = (draft, machines) =>
  eventually(async () => {
    for (const machine of machines) {
      expect(await draft.once((provider) => provider.checkMachine(machine))).toBeUndefined();
    }
  });

async function useImageWith(conditions) {
  const name = unique('image');
  await addImage(harvester, name, name);
  await harvester.patch(vmImages, { namespace: 'default', name }, { status: { conditions } });
  await editMachines(imageVolume({ imageName: `default/${name}` }));
}

test('a wrong kubeconfig, key pair, network or image is named, each correction resumes the claim, and the cloud provider is installed', async () => {
  const { gate, namespace } = team;
  const accept = gate.on('*', () => harvesterError(401));
  await team.storeCredentials({
    kubeconfig: 'current-context: lost\ncontexts: []\nclusters: []\nusers: []',
  });
  await editMachines({
    sshKeyPair: 'lost',
    networks: ['default/vlan9'],
    ...imageVolume({ imageName: 'default/lost.img' }),
  });
  await editCluster({ updateCloudProviderConfig: cloudProviderRequest(namespace) });
  const claim = await decide(await team.claim(), 'Approved');
  await untilError(claim, 'MalformedIdentitySecret', /current-context/);
  await team.storeCredentials({ kubeconfig: gate.kubeconfig });
  await untilError(
    claim,
    'CredentialsRefused',
    `refused the kubeconfig in Secret slipway-system/${namespace}`,
  );
  accept();
  await team.storeCredentials({ kubeconfig: `${gate.kubeconfig}\n` });
  await untilError(claim, 'ManifestsNotFound', `ConfigMap ${namespace}/addons`);
  await hub.create(configMaps, {
    metadata: { namespace, name: 'addons' },
    data: { 'manifests.yaml': CLOUD_PROVIDER_MANIFESTS },
  });
  await untilError(claim, 'KeyPairNotFound', `no key pair ${namespace}/lost`);
  await editMachines({ sshKeyPair: 'default/sandbox' });
  await untilError(claim, 'NetworkNotFound', 'no VM network default/vlan9');
  await editMachines({ networks: ['default/vlan1'] });
  await untilError(
    claim,
    'ImageNotFound',
    /no image lost.img in namespace default \(it has .*slipway-v1/,
  );
  expect(gate.actions().filter((action) => !action.startsWith('GET'))).toEqual([]);
  expect(gate.calls.length, 'Harvester was asked about each mistake once').toBeLessThan(30);
  await editMachines(machineSpec());
  const cluster = await untilBuilt(claim);

  const sent = gate.calls.filter(
    ({ action, input }) => action === 'POST secrets' && input.body.data?.userdata,
  );
  expect(sent).toHaveLength(2);
  for (const { input } of sent) {
    await expectKubeadmAccepts(
      readBootData(fromBase64(input.body.data.userdata)).files.get('/run/slipway/kubeadm.yaml'),
    );
  }

  const member = await connectAsOwner(cluster);
  const installed = await member.get(secrets, { namespace: 'kube-system', name: 'cloud-config' });
  expect(parseStoredKubeconfig(secretText(installed, 'cloud-config'), 'cloud-config').server).toBe(
    'https://198.51.100.2:6443',
  );
  expect(await member.get(configMaps, { namespace: 'kube-system', name: 'csi' })).toBeDefined();
  expect(
    (await hub.get(configMaps, { namespace, name: 'addons' })).data['manifests.yaml'],
    'other claims may share it',
  ).toBe(CLOUD_PROVIDER_MANIFESTS);

  const rolesIn = async (bindings) =>
    (
      await harvester.list(bindings, { labelSelector: `slipway.dev/cluster-id=${cluster.spec.id}` })
    ).map(({ roleRef }) => roleRef.name);
  expect([await rolesIn(roleBindings), await rolesIn(clusterRoleBindings)]).toEqual([
    ['harvesterhci.io:cloudprovider', 'harvesterhci.io:csi-driver'],
    [expect.stringContaining(`${namespace}-dev-cloud-provider`)],
  ]);

  // What the cloud provider makes for a Service, and the teardown must find.
  await harvester.create(loadBalancers, {
    metadata: {
      namespace,
      name: 'shop',
      labels: { 'cloudprovider.harvesterhci.io/cluster': cluster.spec.id },
    },
    spec: {
      ipam: 'dhcp',
      listeners: [{ name: 'web', port: 80, backendPort: 30_080, protocol: 'TCP' }],
    },
  });
});

test('machines that start together each keep one address of the pool, whichever answers are lost, and give it back', async () => {
  const pool = await addPool(3, [10, 19]);
  await editCluster(addressesFrom([pool], 3));
  const draft = await draftCluster(team);
  await draft.prepare();
  let writes = 0;
  team.gate.on('PUT ippools', async (forward) => {
    const answer = await forward();
    return answer.ok && writes++ % 2 === 0 ? undefined : answer;
  });
  const machines = [0, 1, 2, 3].map((ordinal) => ({ ...WORKER, name: `dev-worker-${ordinal}` }));
  const launchAll = () => Promise.all(machines.map(draft.launch));
  const instances = await launchAll();
  const addresses = instances.map(({ address }) => address);
  const expectHeld = async (held) =>
    expect(new Set(Object.keys(await allocationsIn(pool)))).toEqual(new Set(held));
  expect(new Set(addresses).size).toBe(4);
  // A hub that has lost its status asks again.
  expect(await launchAll()).toEqual(instances);
  await expectHeld(addresses);

  await draft.step((provider) => provider.sendBootData(machines[0], '#cloud-config\n'));
  await draft.step((provider) => provider.eraseBootData(machines[0]));
  const keyOfVm = ({ nodeName }) => ({ namespace: team.namespace, name: nodeName });
  expect(await cardsOf(keyOfVm(instances[0]))).toMatchObject([
    { addresses: [`${String(addresses[0])}/24`], gateway4: '198.19.3.1' },
  ]);

  // An identity that may not list pools is left with those that the spec names.
  team.gate.on('GET ippools', (forward, { name }) => (name ? forward() : harvesterError(403)));
  await draft.step((provider) => provider.removeMachine(machines[0]));
  await expectHeld(addresses.slice(1));
  await harvester.delete(virtualMachines, keyOfVm(instances[1]));
  await untilGone(harvester, virtualMachines, keyOfVm(instances[1]));
  await draft.tearDown();
  await expectHeld([]);
  // The cluster cannot find the disk of a VM that someone else deleted.
  await draft.step((provider) => provider.removeMachine(machines[1]));
});

test("masters keep apart, every card gets a lease by its MAC address, and Harvester finds the pool for a Service's load balancer", async () => {
  const { namespace } = team;
  await harvester.create(namespaces, { metadata: { name: namespace } });
  await harvester.create(vmNetworks, { metadata: { namespace, name: 'own' } });
  await addPool(4, [7, 7], { network: `${namespace}/own` });
  await editMachines({ networks: ['own', 'default/vlan2'] });
  const draft = await draftCluster(team);
  // The worker between the two masters would put them on the same host, if the hosts only took turns.
  const machines = [MASTER, WORKER, { ...MASTER, name: 'dev-master-1' }];
  await draft.prepare();
  for (const machine of machines) {
    await draft.launch(machine);
    await draft.step((provider) => provider.sendBootData(machine, '#cloud-config\n'));
    await untilRunning(draft, [machine]);
  }
  const masters = await harvester.list(vmInstances, {
    namespace,
    labelSelector: 'slipway.dev/role=master',
  });
  expect(new Set(masters.map(({ status }) => status.nodeName)).size).toBe(2);
  const cards = masters.flatMap(({ status }) => status.interfaces.filter(({ name }) => name));
  expect(new Set(cards.flatMap(({ ipAddress, mac }) => (ipAddress ? mac : []))).size).toBe(4);
  expect(await cardsOf(masters[0].metadata)).toMatchObject(
    cards.slice(0, 2).map(({ mac }) => ({ match: { macaddress: mac }, 'dhcp-identifier': 'mac' })),
  );

  const madeFor = { 'cloudprovider.harvesterhci.io/cluster': draft.cluster.spec.id };
  const { metadata } = await harvester.create(loadBalancers, {
    metadata: { namespace, name: 'shop', labels: madeFor, annotations: madeFor },
    spec: {
      ipam: 'pool',
      listeners: [{ name: 'web', port: 80, backendPort: 30_080, protocol: 'TCP' }],
    },
  });
  await eventually(async () =>
    expect((await harvester.get(loadBalancers, metadata)).status?.address).toBe('198.19.4.7'),
  );
  await draft.tearDown();
});

test('a machine starts with a blank disk of a class that cannot be shared between hosts', async () => {
  const { metadata } = await harvester.create(storageClasses, {
    metadata: { name: unique('local') },
    provisioner: 'lvm.driver.harvesterhci.io',
  });
  const blank = { volumeType: 'storageClass', storageClass: metadata.name, volumeSize: '1Gi' };
  await editMachines({ volumes: [...imageVolume().volumes, blank] });
  const draft = await draftCluster(team);
  await untilRunning(draft, await draft.build());
  await draft.tearDown();
});

test("a late machine is told that the load balancer's pool is not on the hosts' network", async () => {
  await editCluster({
    loadBalancerConfig: { ipamType: 'pool', ipPoolRef: await addPool(5, [10, 19]) },
  });
  const hostsAt = (address) =>
    team.gate.on('GET nodes', () =>
      Response.json({
        metadata: {},
        items: [{ status: { addresses: [{ type: 'InternalIP', address }] } }],
      }),
    );
  hostsAt('198.19.5.2');
  const draft = await draftCluster(team);
  await untilRunning(draft, await draft.build());
  hostsAt('198.19.6.2');
  expect(await draft.once((provider) => provider.checkMachine(MASTER))).toMatch(
    /pool \(198.19.5.0\/24\) is not on the network of Harvester's hosts \(198.19.6.2\)/,
  );
  await draft.tearDown();
});

test("an identity that may not read Harvester's address gives the cloud provider only a server that accepts its credentials", async () => {
  const { gate, namespace } = team;
  await hub.create(configMaps, {
    metadata: { namespace, name: 'addons' },
    data: { 'manifests.yaml': CLOUD_PROVIDER_MANIFESTS },
  });
  await editCluster({ updateCloudProviderConfig: cloudProviderRequest(namespace) });
  const draft = await draftCluster(team);
  await draft.once((provider) => provider.ensureNetwork());
  for (const plural of ['services', 'configmaps']) {
    gate.on(`GET ${plural}`, (forward, { name }) =>
      ['ingress-expose', 'vip'].includes(name) ? harvesterError(403) : forward(),
    );
  }
  // Like Rancher's proxy, the gate has a certificate of its own.
  await expect(draft.once((provider) => provider.ensureAddons())).rejects.toMatchObject({
    reason: 'HarvesterAddressUnknown',
    message: expect.stringContaining('Service kube-system/ingress-expose and ConfigMap'),
  });

  const direct = { ...harvester.endpoint };
  const forbidden = () => Promise.reject(new ApiError(403, {}));
  const session = {
    client: { endpoint: direct, get: forbidden },
    signal: AbortSignal.timeout(60_000),
  };
  expect(
    await findServerForGuests(session, { ca: direct.ca, credentials: direct.credentials }),
  ).toBe(direct.server);
  await expect(
    findServerForGuests(session, { ca: direct.ca, credentials: { token: 'unknown' } }),
  ).rejects.toMatchObject({ reason: 'HarvesterAddressUnknown' });
  direct.server += '/k8s/clusters/local';
  await expect(findServerForGuests(session)).rejects.toMatchObject({
    reason: 'HarvesterAddressUnknown',
  });
  await draft.tearDown();
});

test.each([
  [
    () => editMachines(imageVolume({ volumeSize: '2Gi' })),
    'DiskTooSmall',
    /for the masterTemplate: .*set it to 4Gi or more/,
  ],
  [
    () => editMachines({ networkConfig: { address: '198.19.1.9', gateway: '198.19.1.1' } }),
    'InvalidTemplate',
    /use vmNetworkConfig instead/,
  ],
  [() => editCluster(addressesFrom(['lost'], 1)), 'PoolNotFound', /no IPPool lost/],
  [
    async () => editCluster(addressesFrom([await addPool(1, [9, 9])], 1)),
    'PoolExhausted',
    /no address for 1 of the cluster's machines/,
  ],
  [
    async () => editMachines(addressesFrom([await addPool(2, [2, 9], { network: 'other/a' })], 2)),
    'PoolNotFound',
    /is for the machine's networks \(default\/vlan1\)/,
  ],
  [
    () =>
      useImageWith([
        { type: 'Imported', status: 'False', message: 'the checksum differs' },
        { type: 'RetryLimitExceeded', status: 'True' },
      ]),
    'ImageFailed',
    /the checksum differs/,
  ],
  [() => editMachines(imageVolume({ volumeSize: '40GB' })), 'InvalidSize', /write it like 40Gi/],
  [
    () =>
      team.storeCredentials({
        kubeconfig: team.gate.kubeconfig.replace(/.*certificate-authority-data.*\n/, ''),
      }),
    'CertificateRefused',
    /give it Harvester's CA/,
  ],
  [
    () => editMachines({ failureDomain: 'zone-z' }),
    'FailureDomainNotFound',
    /it has zone-a, zone-b/,
  ],
  [
    () => editCluster({ loadBalancerConfig: { ipamType: 'pool', ipPoolRef: 'lost' } }),
    'PoolNotFound',
    /no IPPool lost/,
  ],
  [
    () => editCluster({ identitySecret: { name: 'harvester-credentials' } }),
    'IdentitySecretUnavailable',
    /not shared with namespace/,
  ],
])('the preflight refuses mistake %# with $1', async (makeMistake, reason, text) => {
  await makeMistake();
  const preflight = draftCluster(team).then((draft) =>
    draft.once((provider) => provider.preflight()),
  );
  await expect(preflight).rejects.toMatchObject({ reason, message: expect.stringMatching(text) });
});
