// The provider for claims on Harvester. It runs the same steps as the Cluster API provider, on the
// claim's templates.
import { cloudProviderRequestOf } from '../../../src/api/harvester-cluster.ts';
import { annotations, API_PORT, labels, SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { hostNameOf } from '../../../src/clusters/maintenance/machines.ts';
import { poolOf } from '../../../src/clusters/pools/groups.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { renderObjects } from '../../../src/delivery/content/render.ts';
import { toBase64 } from '../../../src/kube/builtin.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { failingOnShortage } from '../capacity.ts';
import type {
  AccountInput,
  Instance,
  MachineIdentity,
  PlatformClient,
  Provider,
  ProviderInput,
} from '../contract.ts';
import { releaseAddresses, releaseClusterAddresses } from './address-release.ts';
import { ensureAddress, fetchUsablePools } from './addresses.ts';
import { leaveBalancer, rejoinBalancer } from './backends.ts';
import { ensureBalancer, removeBalancer, removeServiceBalancers } from './balancer.ts';
import {
  ensureCloudProviderAccess,
  readManifests,
  removeCloudProviderAccess,
  withCredentials,
} from './cloud-provider.ts';
import { ensureCloudProviderRights } from './cloud-provider-rights.ts';
import { fetchConsoleOutput } from './console-output.ts';
import {
  checkPoolZones,
  findImage,
  groupRequestOf,
  guestOf,
  resolveTemplate,
  type TemplateScope,
} from './machine-groups.ts';
import { ROLE_LABEL } from './marks.ts';
import { checkAccountHasNoNeighbours } from './neighbours.ts';
import { describeNodes } from './node-template.ts';
import { confinedZoneOf, confineToZone } from './placement.ts';
import {
  describeDistantPool,
  ensureBalancerPool,
  ensureVmPools,
  removePools,
  vmPoolNamesOf,
} from './pools.ts';
import { preflight } from './preflight.ts';
import { resolveMachine } from './resolve.ts';
import { virtualMachines, vmInstances, ZONE_LABEL, type VirtualMachine } from './resources.ts';
import { checkAvailable, ensureNamespace, fetchHarvesterId, withHarvester } from './session.ts';
import { machineTemplateOf } from './templates.ts';
import type { VmRequest } from './vm-manifest.ts';
import { providerIdOf } from './vm-status.ts';
import {
  createVm,
  eraseUserData,
  fetchVmStatus,
  findVm,
  findVmCheckingName,
  removeVm,
  storeUserData,
} from './vms.ts';

export const harvesterClient: PlatformClient = { withProvider, probeAccount };

async function probeAccount({ hub, account, signal }: AccountInput): Promise<string> {
  const { metadata, spec } = account;
  await checkAccountHasNoNeighbours(account, hub);
  if (!spec.credentialsSecretRef) {
    return 'it has no credentials of its own, so each template brings them';
  }
  const identitySecret = { namespace: SYSTEM_NAMESPACE, ...spec.credentialsSecretRef };
  const location = { identitySecret, targetNamespace: 'default' };
  const referrer = { name: `CloudAccount ${metadata.name}`, namespace: SYSTEM_NAMESPACE };
  await withHarvester({ hub, signal, location, referrer }, checkAvailable);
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
  return withHarvester({ hub, signal, referrer, location: templates.cluster }, (harvester) =>
    work(createProvider({ ...input, harvester, templates })),
  );
}

function createProvider(scope: TemplateScope & ProviderInput): Provider {
  const { harvester, cluster, templates } = scope;
  const { spec, status } = cluster;
  const guest = guestOf(cluster);
  const balancer = { guest, spec: templates.cluster, published: status?.endpoint?.split(':')[0] };
  const cloudProvider = cloudProviderRequestOf(templates.cluster);
  const { pools = {}, ...others } = templates;
  const poolNames = vmPoolNamesOf(
    guest,
    ...[...Object.values(others), ...Object.values(pools)].map(
      ({ vmNetworkConfig }) => vmNetworkConfig,
    ),
  );
  const vmRequestFor = (machine: MachineIdentity): VmRequest => ({
    name: hostNameOf(spec, machine),
    owner: `${spec.id}/${machine.name}`,
    ...groupRequestOf(scope, machine),
  });
  const vmDeleted = ({ name }: MachineIdentity): Stalled =>
    new Stalled(
      'MachineFailed',
      `the VM of machine ${name} was deleted; "slipway retry" replaces it`,
    );

  return {
    preflight: () => preflight(scope),

    identify: () => fetchHarvesterId(harvester),

    async ensureNetwork() {
      await ensureNamespace(harvester);
      // Here as well as with the add-ons, so that a cluster does not keep old rights by not answering.
      if (cloudProvider) await ensureCloudProviderRights(harvester, guest);
      await ensureBalancerPool(harvester, guest, templates.cluster);
      await ensureVmPools(harvester, guest, templates.cluster);
    },

    ensureEndpoint: async () => `${await ensureBalancer(harvester, balancer)}:${API_PORT}`,

    findImage: (group) => findImage(scope, group),

    describeNodes: async (group) =>
      describeNodes(
        harvester,
        machineTemplateOf(templates, group),
        await resolveTemplate(scope, group),
        poolOf(spec, group)?.zones,
      ),

    async checkLaunch(machine) {
      await checkAvailable(harvester);
      await resolveTemplate(scope, machine);
      await checkPoolZones(scope, machine);
      // A full pool is no obstacle here, because a repair frees an address before it takes one.
      await fetchUsablePools(harvester, groupRequestOf(scope, machine));
    },

    /**
     * The VM starts out halted, because its boot data must contain the VM's UID. Its address is reserved
     * afterwards, so that whoever holds an address can be found.
     */
    async ensureMachine(machine) {
      const request = vmRequestFor(machine);
      let vm = await findVmCheckingName(harvester, request);
      if (!vm) {
        const resolved = await resolveMachine(harvester, request.spec);
        const confined = confineToZone(resolved, request.spec, machine.zone);
        vm = await createVm(harvester, request, confined, 'Halted');
      }
      const { address } =
        (await ensureAddress(harvester, request).catch(failingOnShortage(cluster, machine))) ?? {};
      return { ...toInstance(vm, machine), ...(address && { address }) };
    },

    async sendBootData(machine, cloudConfig) {
      const request = vmRequestFor(machine);
      const vm = await findVm(harvester, request);
      if (!vm) throw vmDeleted(machine);
      const { keyPair } = await resolveMachine(harvester, request.spec);
      const address = await ensureAddress(harvester, request);
      await storeUserData(harvester, request, { keyPair, address }, toBase64(cloudConfig));
      // When a VM leaves Halted, Harvester takes its strategy from this annotation.
      const start = {
        metadata: { annotations: { 'harvesterhci.io/vmRunStrategy': 'Always' } },
        spec: { runStrategy: 'Always' },
      };
      await harvester.client.patch(virtualMachines, vm.metadata, start);
    },

    async checkMachine(machine) {
      const request = vmRequestFor(machine);
      const { state, description } = await fetchVmStatus(harvester, request);
      if (state === 'MachineNotFound') throw vmDeleted(machine);
      return state === 'VMRunning'
        ? describeDistantPool(harvester, templates.cluster)
        : `VM ${request.name} ${description}`;
    },

    fetchConsoleOutput: (machine) => fetchConsoleOutput(harvester, vmRequestFor(machine)),

    leaveBalancer: (master) => leaveBalancer(harvester, vmRequestFor(master)),

    rejoinBalancer: (master) => rejoinBalancer(harvester, vmRequestFor(master)),

    eraseBootData: (machine) => eraseUserData(harvester, vmRequestFor(machine)),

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
        running.map(({ metadata: { name, annotations: values } }) => [name, values?.[ZONE_LABEL]]),
      );
      return vms.flatMap((vm) => {
        const machine = machineOf(vm);
        // A copy that someone made of a VM has its labels, but not its name.
        if (!machine || vm.metadata.name !== hostNameOf(spec, machine)) return [];
        return [
          { ...toInstance(vm, machine), zone: zones.get(vm.metadata.name) ?? confinedZoneOf(vm) },
        ];
      });
    },

    /**
     * A claim has no ClusterResourceSet to apply the manifests. Their ConfigMap is not changed,
     * because other clusters may share it.
     */
    async ensureAddons() {
      if (!cloudProvider) return [];
      const { text, source } = await readManifests(harvester, cloudProvider);
      const filled = withCredentials(
        text,
        cloudProvider,
        await ensureCloudProviderAccess(harvester, guest),
      );
      const list = { kind: 'List', items: parseDocuments(filled, source) };
      return [
        {
          source,
          objects: renderObjects(list, { name: 'cloud-provider', namespace: 'default' }, source),
        },
      ];
    },

    async removeMachine(machine) {
      const request = vmRequestFor(machine);
      await removeVm(harvester, request, request.spec.volumes.length);
      await releaseAddresses(harvester, request, poolNames);
    },

    async removeEndpoint() {
      await removeServiceBalancers(harvester, guest);
      await removeBalancer(harvester, balancer);
    },

    async removeNetwork() {
      await releaseClusterAddresses(harvester, guest, poolNames);
      await removePools(harvester, guest);
      await removeCloudProviderAccess(harvester, guest);
    },
  };
}

function machineOf({ metadata }: VirtualMachine): MachineIdentity | undefined {
  const name = metadata.annotations?.[annotations.owner]?.split('/')[1];
  if (!name) return undefined;
  return { name, role: metadata.labels?.[ROLE_LABEL] === 'master' ? 'master' : 'worker' };
}

const toInstance = (vm: VirtualMachine, { name, role }: MachineIdentity): Instance => ({
  name,
  role,
  providerID: providerIdOf(vm),
  nodeName: vm.metadata.name,
});
