// A claim on Harvester. It uses the same steps as Cluster API's objects do, on its templates.
import { cloudProviderRequestOf } from '../../../src/api/harvester-cluster.ts';
import { annotations, API_PORT, labels, SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { hostNameOf } from '../../../src/clusters/maintenance/machines.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { renderObjects } from '../../../src/delivery/content/render.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import type {
  AccountInput,
  Instance,
  MachineIdentity,
  PlatformClient,
  Provider,
  ProviderInput,
} from '../contract.ts';
import { ensureBalancer, removeBalancer, removeServiceBalancers } from './balancer.ts';
import {
  ensureCloudProviderAccess,
  readManifests,
  removeCloudProviderAccess,
  withCredentials,
} from './cloud-provider.ts';
import { ROLE_LABEL } from './marks.ts';
import { gatherMaterials, inZone, type Materials } from './materials.ts';
import { checkPool, ensurePool, removePool } from './pools.ts';
import { virtualMachines, vmInstances, ZONE, type VirtualMachine } from './resources.ts';
import { checkAvailable, ensureNamespace, idOf, withHarvester, type Harvester } from './session.ts';
import type { VmOrder } from './vm-manifest.ts';
import { providerIdOf } from './vm-state.ts';
import {
  claimVmName,
  createVm,
  eraseUserData,
  findVm,
  inspectVm,
  removeVm,
  storeUserData,
} from './vms.ts';

type Templates = NonNullable<ProviderInput['cluster']['spec']['harvester']>;

export const harvesterClient: PlatformClient = { withProvider, probeAccount };

async function probeAccount({
  hub,
  account: { metadata, spec },
  signal,
}: AccountInput): Promise<string> {
  if (!spec.credentialsSecretRef) {
    return 'it has no credentials of its own, so each template brings them';
  }
  const identitySecret = { namespace: SYSTEM_NAMESPACE, ...spec.credentialsSecretRef };
  const home = { identitySecret, targetNamespace: 'default' };
  const referrer = { name: `CloudAccount ${metadata.name}`, namespace: SYSTEM_NAMESPACE };
  await withHarvester({ hub, signal, home, referrer }, checkAvailable);
  return 'Harvester accepts its kubeconfig';
}

function withProvider<T>(
  input: ProviderInput,
  work: (provider: Provider) => Promise<T>,
): Promise<T> {
  const {
    hub,
    signal,
    cluster: { metadata, spec },
    account,
  } = input;
  const { harvester: templates } = spec;
  if (!templates) {
    throw new Stalled(
      'TemplateNotFound',
      `ProvisionedCluster ${metadata.name} has no spec.harvester; make it from a claim`,
    );
  }
  const secret = account.spec.credentialsSecretRef;
  const referrer = {
    name: `cluster ${metadata.name}`,
    namespace: metadata.namespace,
    granted: secret && { ...secret, namespace: SYSTEM_NAMESPACE },
  };
  return withHarvester({ hub, signal, referrer, home: templates.cluster }, (harvester) =>
    work(providerOn(harvester, input, templates)),
  );
}

function providerOn(
  harvester: Harvester,
  { cluster: { metadata, spec, status } }: ProviderInput,
  templates: Templates,
): Provider {
  const guest = {
    id: spec.id,
    namespace: metadata.namespace,
    name: metadata.name,
    clusterName: spec.clusterName,
  };
  const balancer = { guest, spec: templates.cluster, published: status?.endpoint?.split(':')[0] };
  const request = cloudProviderRequestOf(templates.cluster);
  const orderOf = (machine: MachineIdentity): VmOrder => ({
    name: hostNameOf(spec, machine),
    owner: `${spec.id}/${machine.name}`,
    guest,
    role: machine.role,
    spec: templates[machine.role],
  });
  const vanished = ({ name }: MachineIdentity): Stalled =>
    new Stalled(
      'MachineFailed',
      `the VM of machine ${name} was deleted; "slipway retry" replaces it`,
    );
  const materialsFor = (role: MachineIdentity['role']): Promise<Materials> =>
    gatherMaterials(harvester, templates[role]).catch((error: unknown) => {
      throw error instanceof Stalled
        ? new Stalled(error.reason, `for the ${role}Template: ${error.message}`)
        : error;
    });
  const findImage = async (role: MachineIdentity['role']): Promise<string> =>
    (await materialsFor(role)).disks.find(({ image }) => image)?.image ?? '';

  return {
    async preflight() {
      await checkAvailable(harvester);
      await checkPool(harvester, templates.cluster);
      if (request) await readManifests(harvester, request);
      const image = await findImage('master');
      await materialsFor('worker');
      return image;
    },

    identify: () => idOf(harvester),

    async ensureNetwork() {
      await ensureNamespace(harvester);
      await ensurePool(harvester, guest, templates.cluster);
    },

    ensureEndpoint: async () => `${await ensureBalancer(harvester, balancer)}:${API_PORT}`,

    findImage,

    async checkLaunch({ role }) {
      await checkAvailable(harvester);
      await materialsFor(role);
    },

    /** Halted, because its boot data names its UID. */
    async ensureMachine(machine) {
      const order = orderOf(machine);
      const present = await claimVmName(harvester, order);
      return toInstance(
        present ??
          (await createVm(
            harvester,
            order,
            inZone(await gatherMaterials(harvester, order.spec), order.spec, machine.zone),
            'Halted',
          )),
      );
    },

    async sendBootData(machine, cloudConfig) {
      const order = orderOf(machine);
      const vm = await findVm(harvester, order);
      if (!vm) throw vanished(machine);
      await storeUserData(
        harvester,
        order,
        await gatherMaterials(harvester, order.spec),
        toBase64(cloudConfig),
      );
      // On leaving Halted, Harvester takes the strategy from this annotation.
      const start = {
        metadata: { annotations: { 'harvesterhci.io/vmRunStrategy': 'Always' } },
        spec: { runStrategy: 'Always' },
      };
      await harvester.client.patch(virtualMachines, vm.metadata, start);
    },

    async checkMachine(machine) {
      const order = orderOf(machine);
      const { state, remark } = await inspectVm(harvester, order);
      if (state === 'MachineNotFound') throw vanished(machine);
      return state === 'VMRunning' ? undefined : `VM ${order.name} ${remark}`;
    },

    eraseBootData: (machine) => eraseUserData(harvester, orderOf(machine)),

    async findMachines() {
      const selection = {
        namespace: harvester.target,
        labelSelector: `${labels.clusterId}=${spec.id}`,
      };
      const [vms, running] = await Promise.all([
        harvester.client.list(virtualMachines, selection),
        harvester.client.list(vmInstances, selection),
      ]);
      const zones = new Map(
        running.map(({ metadata: { name, annotations: noted } }) => [name, noted?.[ZONE]]),
      );
      const found = vms.map((vm) => ({ ...toInstance(vm), zone: zones.get(vm.metadata.name) }));
      // A copy that someone made of a VM has its labels, but not its name.
      return found.filter((instance) => instance.nodeName === hostNameOf(spec, instance));
    },

    /** There is no ClusterResourceSet to apply the manifests, and other clusters may share their ConfigMap. */
    async ensureAddons() {
      if (!request) return [];
      const { text, source } = await readManifests(harvester, request);
      const filled = withCredentials(
        text,
        request,
        await ensureCloudProviderAccess(harvester, guest, 'target namespace'),
      );
      const list = { kind: 'List', items: parseDocuments(filled, source) };
      return [
        {
          source,
          objects: renderObjects(list, { name: 'cloud-provider', namespace: 'default' }, source),
        },
      ];
    },

    removeMachine: (machine) =>
      removeVm(harvester, orderOf(machine), templates[machine.role].volumes.length),

    async removeEndpoint() {
      await removeServiceBalancers(harvester, guest);
      await removeBalancer(harvester, balancer);
    },

    async removeNetwork() {
      await removePool(harvester, guest);
      await removeCloudProviderAccess(harvester, guest);
    },
  };
}

const toInstance = (vm: VirtualMachine): Instance => ({
  name: vm.metadata.annotations?.[annotations.owner]?.split('/')[1] ?? '',
  role: vm.metadata.labels?.[ROLE_LABEL] === 'master' ? 'master' : 'worker',
  providerID: providerIdOf(vm),
  nodeName: vm.metadata.name,
});
