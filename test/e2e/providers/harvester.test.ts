import { afterEach, beforeEach, expect, test } from 'vitest';
import { loadBalancers } from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import {
  clusterRoleBindings,
  configMaps,
  fromBase64,
  roleBindings,
  secrets,
  secretText,
} from '../../../src/kube/builtin.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { readBootData } from '../../../src/sandbox/simulator/boot-data.ts';
import { decide, connectAsOwner, untilBuilt, untilError } from '../../support/clusters/claims.ts';
import { expectKubeadmAccepts } from '../../support/clusters/kubeadm.ts';
import { newTeam } from '../../support/clusters/teams.ts';
import { draftCluster } from '../../support/providers/draft-cluster.ts';
import {
  CLOUD_PROVIDER_MANIFESTS,
  cloudProviderRequest,
  harvester,
  IMAGE,
  listHarvesterObjects,
  machineSpec,
  harvesterError,
} from '../../support/providers/harvester.ts';
import { eventually, hub } from '../../support/sandbox/sandbox.ts';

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

test.each([
  [
    () => editMachines(imageVolume({ volumeSize: '2Gi' })),
    'DiskTooSmall',
    /for the masterTemplate: .*set it to 4Gi or more/,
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
