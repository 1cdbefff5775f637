// What Liqo's chart puts into a cluster, as far as a peering can tell. The stand-in spells Liqo's names
// itself, so that a wrong name in the product fails a test.
import {
  clusterScoped,
  configMaps,
  crds,
  deployments,
  namespaced,
  namespaces,
} from '../../../../src/kube/builtin.ts';
import { ignoring } from '../../../../src/kube/errors.ts';

export const namespaceMaps = namespaced('offloading.liqo.io/v1beta1', 'NamespaceMap');
export const shadowPods = namespaced('offloading.liqo.io/v1beta1', 'ShadowPod');
const foreignClusters = clusterScoped('core.liqo.io/v1beta1', 'ForeignCluster');
const clusterRoles = clusterScoped('rbac.authorization.k8s.io/v1', 'ClusterRole');

export const PEER = 'liqo.io/remote-cluster-id';
export const ORIGIN = 'liqo.io/originID';
export const POD_ORIGIN = 'offloading.liqo.io/origin';
export const CONTROL_PLANE_ROLE = 'liqo-remote-controlplane';
export const WORKLOAD_ROLE = 'liqo-virtual-kubelet-remote';

const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'update', 'patch', 'delete'];

/** A provider acts only on objects that have both of these labels. */
export const isReplicated = ({ metadata: { labels = {} } }) =>
  labels['liqo.io/replicated'] === 'true' && ORIGIN in labels;

const crdFor = ({ apiVersion, kind, plural, namespaced: isNamespaced }) => {
  const [group, name] = apiVersion.split('/');
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const version = { name, served: true, storage: true, subresources: { status: {} } };
  return {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: isNamespaced ? 'Namespaced' : 'Cluster',
      names: { plural, kind },
      versions: [{ ...version, schema: { openAPIV3Schema } }],
    },
  };
};

const controllerManager = (image) => {
  const labels = {
    'app.kubernetes.io/name': 'controller-manager',
    'app.kubernetes.io/component': 'controller-manager',
  };
  return {
    metadata: { namespace: 'liqo', name: 'liqo-controller-manager', labels },
    spec: {
      replicas: 0,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: 'controller-manager', image }] },
      },
    },
  };
};

/** Also upgrades Liqo. Returns the way to remove what only Liqo has. */
export async function installLiqo(client, { clusterID, version }) {
  const create = (kind, object) => client.create(kind, object).catch(ignoring(409));
  await create(namespaces, { metadata: { name: 'liqo' } });
  await create(configMaps, {
    metadata: {
      namespace: 'liqo',
      name: 'liqo-clusterid-configmap',
      labels: { 'app.kubernetes.io/name': 'clusterid-configmap' },
    },
    data: { CLUSTER_ID: clusterID },
  });
  await create(clusterRoles, {
    metadata: { name: CONTROL_PLANE_ROLE },
    rules: [
      {
        apiGroups: ['authentication.liqo.io'],
        resources: ['resourceslices', 'renews'],
        verbs: WRITE,
      },
      { apiGroups: ['offloading.liqo.io'], resources: ['namespacemaps'], verbs: WRITE },
    ],
  });
  // A consumer cannot create a Pod. It creates a ShadowPod, and Liqo creates the Pod.
  const workloadRole = {
    metadata: { name: WORKLOAD_ROLE },
    rules: [
      { apiGroups: [''], resources: ['configmaps', 'secrets', 'services'], verbs: WRITE },
      { apiGroups: [''], resources: ['pods'], verbs: READ },
      { apiGroups: ['offloading.liqo.io'], resources: ['shadowpods'], verbs: WRITE },
    ],
  };
  const own = [
    [clusterRoles, workloadRole],
    [deployments, controllerManager(`registry.invalid:5000/liqo-controller-manager:${version}`)],
    ...[namespaceMaps, shadowPods, foreignClusters].map((kind) => [crds, crdFor(kind)]),
  ];
  for (const [kind, object] of own) await client.apply(kind, object);
  return async (untilGone) => {
    for (const [kind, { metadata }] of own) {
      await client.delete(kind, metadata);
      await untilGone(client, kind, metadata);
    }
  };
}
