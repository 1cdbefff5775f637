// Stands in for cluster-autoscaler's `clusterapi` provider, whose binary the tests cannot have. It makes the
// calls that the provider's Go source makes, and a test takes the place of the loop that decides.
//
// It learns everything from the Deployment, as the Pod would, and imports none of Slipway's names. So a
// wrong name, flag or right fails here.
import { expect } from 'vitest';
import { deployments, isReady, nodes, secrets, secretText } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { listWatch } from '../../../src/kube/list-watch.ts';
import { pathOf } from '../../../src/kube/paths.ts';
import { matchesLabels } from '../../../src/kube/selectors.ts';
import { parseStoredKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { eventually, hub } from '../sandbox/sandbox.ts';

const CAPACITY = 'capacity.cluster-autoscaler.kubernetes.io';
const TO_BE_DELETED = 'ToBeDeletedByClusterAutoscaler';

/** What the autoscaler's core and its copy of the scheduler list in the cluster, as of v1.34. */
const LISTED = {
  'api/v1':
    'pods namespaces services replicationcontrollers persistentvolumes persistentvolumeclaims',
  'apis/apps/v1': 'daemonsets replicasets statefulsets',
  'apis/batch/v1': 'jobs',
  'apis/policy/v1': 'poddisruptionbudgets',
  'apis/storage.k8s.io/v1':
    'storageclasses csinodes csidrivers csistoragecapacities volumeattachments',
  'apis/resource.k8s.io/v1': 'resourceslices resourceclaims deviceclasses',
};

const lastSegmentOf = (providerID) => providerID?.split('/').at(-1);

function stateOf({ metadata, status }) {
  if (metadata.deletionTimestamp) return 'deleting';
  return status?.nodeRef ? 'running' : 'pending';
}

/** The clients and settings that the Deployment gives to its Pod. */
async function connectAsPod(namespace) {
  const [deployment] = await hub.list(deployments, { namespace });
  const { containers, volumes, serviceAccountName } = deployment.spec.template.spec;
  const [{ args, env, volumeMounts }] = containers;
  const flag = (name) => args.find((arg) => arg.startsWith(`--${name}=`))?.slice(name.length + 3);
  expect(flag('cloud-provider')).toBe('clusterapi');
  // Otherwise the provider would look for MachineSets in the cluster that it scales.
  expect(args).toContain('--clusterapi-cloud-config-authoritative');

  const mount = volumeMounts.find(({ mountPath }) => flag('kubeconfig').startsWith(mountPath));
  const { secretName } = volumes.find(({ name }) => name === mount.name).secret;
  const secret = await hub.get(secrets, { namespace, name: secretName });
  const kubeconfig = secretText(secret, flag('kubeconfig').slice(mount.mountPath.length + 1));
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccountName}/token`;
  const { status } = await hub.send({ method: 'POST', path, body: { spec: {} } });
  return {
    management: KubeClient.to({ ...hub.endpoint, credentials: { token: status.token } }),
    workload: KubeClient.to(parseStoredKubeconfig(kubeconfig, secretName)),
    group: env.find(({ name }) => name === 'CAPI_GROUP').value,
    watched: /^clusterapi:namespace=([^,]+)$/.exec(flag('node-group-auto-discovery'))[1],
  };
}

async function discover(management, group) {
  const { groups } = await management.send({ method: 'GET', path: '/apis' });
  const apiVersion = groups.find(({ name }) => name === group).preferredVersion.groupVersion;
  const { resources } = await management.send({ method: 'GET', path: `/apis/${apiVersion}` });
  // The provider would watch MachineDeployments and MachinePools too, if they were served.
  expect(resources.map(({ name }) => name).sort()).toEqual([
    'machines',
    'machinesets',
    'machinesets/scale',
  ]);
  expect(resources).toContainEqual(
    expect.objectContaining({ group: 'autoscaling', kind: 'Scale' }),
  );
  return ['MachineSet', 'Machine'].map((kind) => ({
    apiVersion,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
  }));
}

/** Takes the Lease, writes the status and lists what the core lists. */
async function startCore(workload) {
  const own = [
    ['/apis/coordination.k8s.io/v1/namespaces/kube-system/leases', 'cluster-autoscaler'],
    ['/api/v1/namespaces/kube-system/configmaps', 'cluster-autoscaler-status'],
  ];
  for (const [path, name] of own) {
    const body = await workload.send({ method: 'GET', path: `${path}/${name}` }).catch((error) => {
      if (error.code !== 404) throw error;
      return workload.send({ method: 'POST', path, body: { metadata: { name } } });
    });
    await workload.send({ method: 'PUT', path: `${path}/${name}`, body });
  }
  for (const [prefix, plurals] of Object.entries(LISTED)) {
    for (const plural of plurals.split(' ')) {
      await workload.send({ method: 'GET', path: `/${prefix}/${plural}` });
    }
  }
}

/** `TemplateNodeInfo`: the Node that a group would add. Undefined if the group cannot scale from zero. */
function templateOf({ metadata: { annotations } }) {
  const valueOf = (key) => annotations[`${CAPACITY}/${key}`];
  const listOf = (key) => valueOf(key)?.split(',') ?? [];
  if (!valueOf('cpu') || !valueOf('memory')) return undefined;
  return {
    capacity: {
      cpu: valueOf('cpu'),
      memory: valueOf('memory'),
      'ephemeral-storage': valueOf('ephemeral-disk'),
      ...(valueOf('gpu-type') && { [valueOf('gpu-type')]: valueOf('gpu-count') }),
    },
    labels: Object.fromEntries(listOf('labels').map((label) => label.split('='))),
    taints: listOf('taints').map((taint) => {
      const [pair, effect] = taint.split(':');
      const [key, value] = pair.split('=');
      return { key, value, effect };
    }),
  };
}

export async function startAutoscaler(hubNamespace) {
  const { management, workload, group, watched: namespace } = await connectAsPod(hubNamespace);
  const [machineSets, machines] = await discover(management, group);
  await eventually(() => management.list(machineSets, { namespace }));
  await eventually(() => startCore(workload));
  const stopping = new AbortController();
  const errors = [];
  const versions = [];
  const options = { signal: stopping.signal, onError: (error) => errors.push(error) };
  const informers = [
    listWatch(management, machineSets, { ...options, namespace }),
    listWatch(management, machines, {
      ...options,
      namespace,
      onChange: (_, after) => after && versions.push(after),
    }),
    listWatch(workload, nodes, options),
  ];
  await Promise.all(informers.map(({ synced }) => synced));
  const [cachedSets, cachedMachines, cachedNodes] = informers.map(({ objects }) => () => [
    ...objects.values(),
  ]);

  const machineOf = ({ spec }) =>
    cachedMachines().find(
      (machine) => lastSegmentOf(machine.spec.providerID) === lastSegmentOf(spec.providerID),
    );

  /** Gets the Machine and updates it whole, as `MarkMachineForDeletion` and its opposite do. */
  async function mark({ metadata }, value) {
    const live = await management.get(machines, metadata);
    live.metadata.annotations = {
      ...live.metadata.annotations,
      [`${group}/delete-machine`]: value,
    };
    await management.replace(machines, live);
  }

  /** The core taints and cordons a Node before it asks the provider to delete it, and undoes that on failure. */
  async function setToBeDeleted({ metadata }, isSet) {
    const live = await workload.get(nodes, metadata);
    const taints = (live.spec.taints ?? []).filter(({ key }) => key !== TO_BE_DELETED);
    if (isSet) taints.push({ key: TO_BE_DELETED, value: '1', effect: 'NoSchedule' });
    await workload.replace(nodes, {
      ...live,
      spec: { ...live.spec, taints, unschedulable: isSet },
    });
  }

  /** Like the provider's, a group keeps the bounds that its MachineSet had when the group was made. */
  function toNodeGroup(set) {
    const [min, max] = ['min', 'max'].map((bound) =>
      Number(set.metadata.annotations[`${group}/cluster-api-autoscaler-node-group-${bound}-size`]),
    );
    const template = templateOf(set);
    if (!(max > 0) || (set.spec.replicas === 0 && !template)) return undefined;
    const path = pathOf(machineSets, set.metadata, 'scale');
    const fetchScale = () => management.send({ method: 'GET', path });
    const fetchSize = async () => (await fetchScale()).spec.replicas ?? 0;

    /** Since v1.33 the provider patches the scale. Before, it updated it. */
    async function setSize(replicas, verb = 'patch') {
      if (replicas < min || replicas > max) throw new Error(`size ${replicas} is out of bounds`);
      if (verb === 'patch') {
        return management.patch(machineSets, set.metadata, { spec: { replicas } }, 'scale');
      }
      return management.send({
        method: 'PUT',
        path,
        body: { ...(await fetchScale()), spec: { replicas } },
      });
    }

    async function deleteMachineOf(node, verb) {
      const size = await fetchSize();
      if (size <= min) throw new Error('min size reached');
      expect(nodeGroupFor(node)?.name).toBe(set.metadata.name);
      const machine = machineOf(node);
      await mark(machine, new Date().toString());
      await setSize(size - 1, verb).catch(async (error) => {
        await mark(machine, undefined);
        throw error;
      });
    }

    const listMachines = () =>
      cachedMachines().filter(({ metadata }) => matchesLabels(set.spec.selector, metadata.labels));
    return {
      name: set.metadata.name,
      min,
      max,
      template,
      fetchSize,
      /** `Nodes`: each machine's provider ID, or its state if it is not running. */
      instances: () =>
        listMachines().map((machine) =>
          stateOf(machine) === 'running' ? machine.spec.providerID : stateOf(machine),
        ),
      readyNodes: () =>
        cachedNodes().filter(
          (node) => isReady(node) && nodeGroupFor(node)?.name === set.metadata.name,
        ),
      increaseSize: async (delta) => setSize((await fetchSize()) + delta),
      async deleteNode(node, verb) {
        await retryOnConflict(() => setToBeDeleted(node, true));
        await retryOnConflict(() => deleteMachineOf(node, verb)).catch(async (error) => {
          await retryOnConflict(() => setToBeDeleted(node, false));
          throw error;
        });
      },
    };
  }

  /** `NodeGroupForNode`: from the provider ID to the Machine, and from its owner to the MachineSet. */
  function nodeGroupFor(node) {
    const owner = machineOf(node)?.metadata.ownerReferences.find(
      ({ kind }) => kind === 'MachineSet',
    );
    const set = cachedSets().find(({ metadata }) => metadata.name === owner?.name);
    return set && toNodeGroup(set);
  }

  return {
    management,
    workload,
    nodeGroupFor,
    nodeGroups: () => cachedSets().flatMap((set) => toNodeGroup(set) ?? []),
    /** The states in which the watch has seen a machine since it had this provider ID. */
    historyOf: (providerID) => [
      ...new Set(versions.filter(({ spec }) => spec.providerID === providerID).map(stateOf)),
    ],
    /** The watches that were refused. */
    refusals: () => errors.filter(({ code }) => code === 403),
    stop() {
      stopping.abort();
      for (const client of [management, workload]) client.close();
    },
  };
}
