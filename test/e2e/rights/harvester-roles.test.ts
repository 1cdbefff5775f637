// The credentials for Harvester inside a cluster are its owner's to use.
import { expect, test } from 'vitest';
import { candidateNamesOf } from '../../../activities/providers/harvester/marks.ts';
import { harvesterClusterTemplates } from '../../../src/api/harvester-cluster.ts';
import { markOf } from '../../../src/api/names.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { clusterRoleBindings, configMaps } from '../../../src/kube/builtin.ts';
import { decide, deleteCluster, untilError } from '../../support/clusters/claims.ts';
import { newTeamForTest } from '../../support/clusters/teams.ts';
import { draftCluster } from '../../support/providers/draft-cluster.ts';
import {
  CLOUD_PROVIDER_MANIFESTS,
  cloudProviderRequest,
  harvester,
  harvesterError,
  listHarvesterObjects,
} from '../../support/providers/harvester.ts';
import { eventually, hub, userWithRole } from '../../support/sandbox/sandbox.ts';

async function newTeamWithCloudProvider() {
  const team = await newTeamForTest({}, 'Harvester');
  const { namespace } = team;
  await hub.create(configMaps, {
    metadata: { namespace, name: 'addons' },
    data: { 'manifests.yaml': CLOUD_PROVIDER_MANIFESTS },
  });
  await team.editTemplate(harvesterClusterTemplates, {
    updateCloudProviderConfig: cloudProviderRequest(namespace),
  });
  return team;
}

const ON_VMS_AND_DISKS = [
  { verb: 'patch', group: 'kubevirt.io', resource: 'virtualmachines' },
  { verb: 'delete', group: '', resource: 'persistentvolumeclaims' },
  { verb: 'delete', group: 'snapshot.storage.k8s.io', resource: 'volumesnapshots' },
];

test.for(['harvesterhci.io:csi-driver', 'harvesterhci.io:cloudprovider'])(
  "a cluster's credentials cannot reach VMs, disks or snapshots outside its target namespace, though it had %s everywhere",
  async (role) => {
    const team = await newTeamWithCloudProvider();
    const { namespace } = team;
    const draft = await draftCluster(team);
    const { id } = draft.cluster.spec;
    const { unique: name } = candidateNamesOf({ id, namespace, name: 'dev' }, 'cloud-provider');
    const answersTo = (requests, where) =>
      Promise.all(
        requests.map(async (request) => {
          const spec = {
            user: `system:serviceaccount:${namespace}:${name}`,
            resourceAttributes: { ...request, namespace: where },
          };
          const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
          return (await harvester.send({ method: 'POST', path, body: { spec } })).status.allowed;
        }),
      );

    // As release 0.3.0 left it, for a claim or for Cluster API.
    await harvester.create(clusterRoleBindings, {
      metadata: { name, labels: markOf({ id }) },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', namespace, name }],
    });
    await eventually(async () =>
      expect(await answersTo(ON_VMS_AND_DISKS, 'default')).toContain(true),
    );

    await draft.once((provider) => provider.ensureNetwork());
    const clusterWide = [
      { verb: 'get', group: 'storage.k8s.io', resource: 'storageclasses' },
      { verb: 'get', group: 'longhorn.io', resource: 'volumes' },
      { verb: 'list', group: 'longhorn.io', resource: 'volumes' },
      { verb: 'delete', group: 'snapshot.storage.k8s.io', resource: 'volumesnapshotcontents' },
      { verb: 'delete', group: 'harvesterhci.io', resource: 'networkfilesystems' },
    ];
    await eventually(async () => {
      expect(await answersTo(ON_VMS_AND_DISKS, namespace)).toEqual([true, true, true]);
      expect(await answersTo(ON_VMS_AND_DISKS, 'default')).toEqual([false, false, false]);
      expect(await answersTo(clusterWide)).toEqual([true, true, false, false, false]);
    });
    await draft.tearDown();
    expect(await listHarvesterObjects(namespace)).toEqual([]);
  },
);

test('an identity that may not write ClusterRoles still gives a cluster its roles in the target namespace', async () => {
  const team = await newTeamWithCloudProvider();
  for (const verb of ['GET', 'POST']) {
    team.gate.on(`${verb} clusterroles`, () => harvesterError(403));
  }
  const draft = await draftCluster(team);
  await draft.once((provider) => provider.ensureNetwork());
  const kinds = (await listHarvesterObjects(team.namespace)).map((each) => each.split(' ')[0]);
  expect(kinds).toEqual(['RoleBinding', 'RoleBinding']);
  await draft.tearDown();
});

test("a team cannot get a cluster into a target namespace where another team's cloud provider reaches", async () => {
  const [first, second] = [await newTeamWithCloudProvider(), await newTeamForTest({}, 'Harvester')];
  // Their cluster exists only on the hub: its build stops at the first call, and it is deleted by detaching.
  first.gate.on('*', () => harvesterError(401));
  const { metadata, spec } = (await draftCluster(first)).cluster;
  const theirs = await hub.create(provisionedClusters, {
    metadata: { ...metadata, annotations: { 'slipway.dev/detach': metadata.name } },
    spec: { ...spec, claim: { name: 'request', specDigest: '' } },
  });

  // The pool is checked next, so its absence shows that the claim has got past its neighbour.
  await second.editTemplate(harvesterClusterTemplates, {
    targetNamespace: first.namespace,
    loadBalancerConfig: { ipamType: 'pool', ipPoolRef: 'lost' },
  });
  const { client } = await userWithRole('slipway-requester', second.namespace);
  const claim = await decide(await second.claim({}, { client }), 'Approved');
  await untilError(claim, 'TargetNamespaceShared', /a targetNamespace of your own/);

  await deleteCluster(theirs);
  await untilError(claim, 'PoolNotFound', /lost/);
});
