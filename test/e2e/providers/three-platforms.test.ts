// The three example claims, side by side. The tests share the clusters, and run in order.
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { ipPools, virtualMachines } from '../../../activities/providers/harvester/resources.ts';
import { cloudAccounts } from '../../../src/api/cloud-account.ts';
import { clusterClaims } from '../../../src/api/cluster-claim.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { infrastructures } from '../../../src/api/infrastructure.ts';
import { registeredName } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { crds, fromBase64, nodes, secrets, secretText } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { VCENTER_LOGIN } from '../../../src/sandbox/platforms/vsphere.ts';
import {
  decide,
  deleteCluster,
  connectAsOwner,
  untilBuilt,
} from '../../support/clusters/claims.ts';
import { projectPath } from '../../support/programs.ts';
import { countAwsResources } from '../../support/providers/aws.ts';
import { harvester, listHarvesterObjects } from '../../support/providers/harvester.ts';
import {
  findInVcenter,
  destroyVm,
  hasVcenter,
  NO_VCENTER,
  readVm,
  vmsIn,
} from '../../support/providers/vsphere.ts';
import { fetchRecordedTexts, keyLine, placesWith } from '../../support/sandbox/leaks.ts';
import {
  eventually,
  hub,
  newNamespace,
  untilGone,
  untilStatus,
} from '../../support/sandbox/sandbox.ts';

const EXAMPLES = ['aws', ...(hasVcenter ? ['vsphere'] : []), 'harvester'];
const built = {};
let namespace, before;

const secretOf = async (name, key) => secretText(await hub.get(secrets, { namespace, name }), key);
const clientOf = (name) => connectAsOwner(built[name]);
const labVms = async () =>
  (await vmsIn(await findInVcenter('vm'))).filter(({ name }) => name.startsWith('lab-'));

const everyPlatform = async () => ({
  aws: await countAwsResources('eu-west-1'),
  // Another test keeps a team's template in this folder for a while.
  vsphere:
    hasVcenter &&
    (await vmsIn(await findInVcenter('vm')))
      .map(({ name }) => name)
      .filter((name) => !name.startsWith('team-')),
  harvester: await listHarvesterObjects('default', namespace),
  addresses: (await harvester.get(ipPools, { name: 'sandbox' })).status?.allocated ?? {},
});

describe('the example claims, side by side', () => {
  beforeAll(async () => {
    namespace = await newNamespace();
    before = await everyPlatform();
  });

  test('each example, once approved, gives a registered cluster whose nodes are its machines', async () => {
    const claims = [];
    for (const example of EXAMPLES) {
      const file = projectPath(`examples/claim-${example}.yaml`);
      for (const manifest of parseDocuments(readFileSync(file, 'utf8'), file)) {
        const applied = await hub.applyManifest({
          ...manifest,
          metadata: { ...manifest.metadata, namespace },
        });
        if (applied.kind === clusterClaims.kind) claims.push(await decide(applied, 'Approved'));
      }
    }
    for (const claim of claims) {
      const { clusterName, masterNum, workerNum } = claim.spec;
      const { status } = (built[clusterName] = await untilBuilt(claim));
      await untilStatus(
        clusters,
        { metadata: { name: `${clusterName}.${namespace}` } },
        { state: 'Approved', readyNodeCount: masterNum + workerNum },
      );
      const joined = await (await clientOf(clusterName)).list(nodes);
      expect(
        new Set(joined.map(({ metadata, spec }) => `${metadata.name} ${spec.providerID}`)),
      ).toEqual(
        new Set(status.machines.map(({ nodeName, providerID }) => `${nodeName} ${providerID}`)),
      );
      expect(status.machines.filter(({ address }) => !address)).toEqual([]);
    }
    expect(Object.keys(built)).toHaveLength(EXAMPLES.length);
  });

  test.for([
    ['dev', 'SingleReplica', () => ({ type: 'AWS', aws: { region: 'eu-west-1' } })],
    [
      'lab',
      'HighlyAvailable',
      () => ({
        type: 'VSphere',
        vsphere: { apiServerInternalIP: '192.0.2.100', apiServerInternalIPs: ['192.0.2.100'] },
      }),
    ],
    [
      'edge',
      'SingleReplica',
      (host) => ({ type: 'KubeVirt', kubevirt: { apiServerInternalIP: host } }),
    ],
  ])(
    'an Infrastructure on the hub describes %s, and labels its Cluster',
    async ([name, topology, platformAt], { skip }) => {
      skip(name === 'lab' && !hasVcenter, NO_VCENTER);
      const {
        spec,
        status: { endpoint },
      } = built[name];
      const platformStatus = platformAt(endpoint.split(':')[0]);
      const key = { name: registeredName(name, namespace) };
      expect((await hub.get(infrastructures, key)).status).toEqual({
        infrastructureName: `${spec.clusterName}-${spec.id.slice(0, 5)}`,
        platform: platformStatus.type,
        platformStatus,
        apiServerURL: `https://${endpoint}`,
        apiServerInternalURI: `https://${endpoint}`,
        controlPlaneTopology: topology,
        infrastructureTopology: 'HighlyAvailable',
      });
      expect((await hub.get(clusters, key)).metadata.labels).toMatchObject({
        'slipway.dev/platform': platformStatus.type,
        'slipway.dev/control-plane-topology': topology,
        'slipway.dev/infrastructure-topology': 'HighlyAvailable',
      });
      expect(await (await clientOf(name)).discover(infrastructures)).toBeUndefined();
    },
  );

  test('an account can publish the Infrastructure in the cluster, and take it out again', async () => {
    const member = await clientOf('edge');
    const publish = (publishInfrastructure) =>
      hub.patch(cloudAccounts, { name: 'harvester' }, { spec: { publishInfrastructure } });
    const { status } = await hub.get(infrastructures, { name: `edge.${namespace}` });
    await publish(true);
    try {
      await eventually(async () =>
        expect((await member.get(infrastructures, { name: 'cluster' }))?.status).toEqual(status),
      );
    } finally {
      await publish(null);
    }
    await untilGone(member, crds, { name: 'infrastructures.config.openshift.io' });
  });

  test('on vSphere root has a random password, and no VM keeps its user data', async ({ skip }) => {
    skip(!hasVcenter, NO_VCENTER);
    const password = await secretOf('lab-vm-password', 'password');
    expect(password).toMatch(/^[\w-]{24}$/);
    expect(await secretOf('dev-vm-password', 'password')).toBeUndefined();
    const vms = await Promise.all((await labVms()).map(({ ref }) => readVm(ref)));
    expect(vms).toHaveLength(5);
    for (const vm of vms) {
      expect(vm['config.extraConfig']['guestinfo.userdata'] ?? '', 'erased after the join').toBe(
        '',
      );
    }
  });

  test('no password, key or kubeconfig is in any history, log or Event, or left with a VM on Harvester', async () => {
    const leftovers = await harvester.list(secrets, { namespace: 'default' });
    expect(leftovers.map((secret) => secretText(secret, 'userdata'))).toEqual(
      Array(3).fill('#cloud-config\n{}\n'),
    );

    const ownSecrets = await hub.list(secrets, {
      labelSelector: `slipway.dev/cluster-id in (${Object.values(built)
        .map(({ spec }) => spec.id)
        .join()})`,
    });
    const keys = ownSecrets.flatMap(({ data }) =>
      data['tls.key'] ? keyLine(fromBase64(data['tls.key'])) : [],
    );
    const passwords = ownSecrets.flatMap(({ data }) =>
      data.password ? fromBase64(data.password) : [],
    );
    expect(keys).toHaveLength(4 * EXAMPLES.length);
    const recorded = await fetchRecordedTexts(`SlipwayNamespace = '${namespace}'`);
    expect(
      placesWith(recorded, `edge.${namespace}`).length,
      'the search finds what is there',
    ).toBeGreaterThan(0);
    for (const text of [
      ...keys,
      ...passwords,
      VCENTER_LOGIN.password,
      keyLine(harvester.endpoint.credentials.key),
    ]) {
      expect(placesWith(recorded, text)).toEqual([]);
    }
  });

  test('deleting them leaves every platform as it was, though a cluster is dead and a VM already gone', async () => {
    if (hasVcenter) {
      for (const { ref, name } of await labVms()) if (name.includes('master')) await destroyVm(ref);
    }
    await harvester.delete(virtualMachines, {
      namespace: 'default',
      name: built.edge.status.machines.at(-1).nodeName,
    });
    await Promise.all(Object.values(built).map(deleteCluster));

    await eventually(async () => expect(await everyPlatform()).toEqual(before));
    const isOurs = ({ metadata }) => metadata.name.endsWith(`.${namespace}`);
    expect(
      [...(await hub.list(clusters)), ...(await hub.list(infrastructures))].filter(isOurs),
    ).toEqual([]);
    expect([
      ...(await hub.list(secrets, { namespace })),
      ...(await hub.list(provisionedClusters, { namespace })),
    ]).toEqual([]);
  });
});
