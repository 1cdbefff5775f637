// Plays Cluster API's part: it sets owners and labels, and writes bootstrap data.
import { expect } from 'vitest';
import { harvesterClusters } from '../../../src/api/harvester-cluster.ts';
import { harvesterMachines } from '../../../src/api/harvester-machine.ts';
import { merged } from '../../../src/common/json.ts';
import { untilServed } from '../../../src/install/installed-crds.ts';
import { crds, namespaced, secretData, secrets } from '../../../src/kube/builtin.ts';
import { machineSpec, startHarvesterGate } from '../providers/harvester.ts';
import { hasReferenceData, installCrds } from '../reference-data.ts';
import { hub, keyOf, newNamespace, untilGone, untilObject } from '../sandbox/sandbox.ts';

const GROUP = 'cluster.x-k8s.io';
const KINDS = ['Cluster', 'Machine'];

const BOOTSTRAP = `## template: jinja
#cloud-config
write_files:
  - path: /run/kubeadm.yaml
    permissions: '0640'
    content: |
      name: '{{ ds.meta_data.local_hostname }}'
runcmd:
  - kubeadm init
`;

const resourceOf = (version, kind) => namespaced(`${GROUP}/${version}`, kind);
const crdKeyOf = (kind) => ({ name: `${kind.toLowerCase()}s.${GROUP}` });

/**
 * Installs Cluster API's CRDs, and returns the function that removes them. With the reference data
 * they are those of the release whose newest API version is `version`. Without it they have no schema.
 */
export async function installClusterApi(version) {
  if (hasReferenceData) await installCrds(hub, `capi-crds/${version}`);
  for (const kind of hasReferenceData ? [] : KINDS) {
    const schema = {
      openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
    };
    const versions = [
      { name: version, served: true, storage: true, subresources: { status: {} }, schema },
    ];
    await hub.create(crds, {
      metadata: crdKeyOf(kind),
      spec: {
        group: GROUP,
        scope: 'Namespaced',
        names: { kind, plural: `${kind.toLowerCase()}s` },
        versions,
      },
    });
  }
  for (const kind of KINDS) await untilServed(hub, resourceOf(version, kind));
  return async () => {
    for (const kind of KINDS) await hub.delete(crds, crdKeyOf(kind));
    for (const kind of KINDS) await untilGone(hub, crds, crdKeyOf(kind));
  };
}

/** Waits until the status describes the current generation, and a condition is as `expected` says. */
export const untilCondition = (kind, object, type, expected = {}) =>
  untilObject(
    () => hub.get(kind, keyOf(object)),
    (live) => {
      const { conditions = [], observedGeneration, message } = live.status ?? {};
      const wanted = { type, status: 'True', ...expected };
      expect(
        conditions.find((each) => each.type === type),
        message,
      ).toMatchObject(wanted);
      expect(observedGeneration).toBe(live.metadata.generation);
    },
  );

export const untilCluster = (...args) => untilCondition(harvesterClusters, ...args);
export const untilMachine = (...args) => untilCondition(harvesterMachines, ...args);
export const isFalse = (reason, text = '') => ({
  status: 'False',
  reason,
  message: expect.stringMatching(text),
});

/** A Cluster API Cluster named `demo`, in a namespace of its own. Its calls to Harvester pass through a gate. */
export async function newCapiFixture(version, { onTestFinished }) {
  const [namespace, gate] = await Promise.all([newNamespace(), startHarvesterGate()]);
  onTestFinished(gate.close);
  const [clusters, machines] = KINDS.map((kind) => resourceOf(version, kind));
  const referenceTo = ({ apiVersion, kind }, name) =>
    version === 'v1beta1'
      ? { apiVersion, kind, name }
      : { apiGroup: apiVersion.split('/')[0], kind, name };
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
    { apiVersion, kind, name, uid },
  ];
  const identitySecret = { namespace, name: 'identity' };
  const storeIdentity = (kubeconfig = gate.kubeconfig) =>
    hub.apply(secrets, { metadata: identitySecret, data: secretData({ kubeconfig }) });
  await storeIdentity();
  const cluster = await hub.create(clusters, {
    metadata: { namespace, name: 'demo' },
    spec: { infrastructureRef: referenceTo(harvesterClusters, 'demo-hv') },
  });

  const addCluster = (spec, metadata) =>
    hub.create(harvesterClusters, {
      metadata: { namespace, name: 'demo-hv', ownerReferences: ownedBy(cluster), ...metadata },
      spec: merged(
        { identitySecret, targetNamespace: namespace, loadBalancerConfig: { ipamType: 'dhcp' } },
        spec,
      ),
    });
  const markProvisioned = () =>
    hub.patch(
      clusters,
      keyOf(cluster),
      {
        status:
          version === 'v1beta1'
            ? { infrastructureReady: true }
            : { initialization: { infrastructureProvisioned: true } },
      },
      'status',
    );
  const storeBootstrap = (name, data = { value: BOOTSTRAP }) =>
    hub.apply(secrets, { metadata: { namespace, name }, data: secretData(data) });

  return {
    namespace,
    gate,
    identitySecret,
    storeIdentity,
    addCluster,
    markProvisioned,
    storeBootstrap,
    own: (object) =>
      hub.patch(harvesterClusters, keyOf(object), {
        metadata: { ownerReferences: ownedBy(cluster) },
      }),
    copyEndpoint: ({ spec: { controlPlaneEndpoint } }) =>
      hub.patch(clusters, cluster.metadata, { spec: { controlPlaneEndpoint } }),
    pause: (paused) => hub.patch(clusters, cluster.metadata, { spec: { paused } }),
    async provision(spec) {
      const ready = await untilCondition(harvesterClusters, await addCluster(spec), 'Ready');
      await markProvisioned();
      return ready;
    },
    async addMachine(
      name,
      spec,
      { isControlPlane = false, failureDomain, bootstrap = { value: BOOTSTRAP }, metadata } = {},
    ) {
      const labels = {
        [`${GROUP}/cluster-name`]: 'demo',
        ...(isControlPlane && { [`${GROUP}/control-plane`]: '' }),
      };
      if (bootstrap) await storeBootstrap(name, bootstrap);
      const owner = await hub.apply(machines, {
        metadata: { namespace, name, labels },
        spec: {
          clusterName: 'demo',
          failureDomain,
          bootstrap: { dataSecretName: name },
          infrastructureRef: referenceTo(harvesterMachines, name),
        },
      });
      return hub.create(harvesterMachines, {
        metadata: { namespace, name, labels, ownerReferences: ownedBy(owner), ...metadata },
        spec: machineSpec(spec),
      });
    },
  };
}

export async function deleteAndWait(kind, object) {
  await hub.delete(kind, keyOf(object));
  await untilGone(hub, kind, keyOf(object));
}
