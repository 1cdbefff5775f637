import { isDeepStrictEqual } from 'node:util';
import type { HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { KUBECONFIG_KEY, ownerKubeconfigName } from '../../src/api/names.ts';
import { capi } from '../../src/cluster-api/contract.ts';
import { harvesterMachineLifecycle } from '../../src/cluster-api/harvester-machine/lifecycle.ts';
import {
  fetchRelatedObjects,
  type RelatedObjects,
} from '../../src/cluster-api/harvester-machine/related-objects.ts';
import { UNINITIALIZED_TAINT } from '../../src/clusters/maintenance/node-health.ts';
import { Stalled, Superseded } from '../../src/common/failures.ts';
import { pollFor } from '../../src/common/wait.ts';
import { nodes, secrets, secretText, type Node } from '../../src/kube/builtin.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { parseStoredKubeconfig } from '../../src/kube/stored-kubeconfig.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { releaseAddresses } from '../providers/harvester/address-release.ts';
import { ensureAddress } from '../providers/harvester/addresses.ts';
import { spreadTo } from '../providers/harvester/placement.ts';
import { vmPoolNamesOf } from '../providers/harvester/pools.ts';
import { resolveMachine, type ResolvedMachine } from '../providers/harvester/resolve.ts';
import { virtualMachines } from '../providers/harvester/resources.ts';
import {
  waitForHarvester,
  withHarvester,
  type HarvesterSession,
} from '../providers/harvester/session.ts';
import type { VmRequest } from '../providers/harvester/vm-manifest.ts';
import { providerIdOf, type VmStatus } from '../providers/harvester/vm-status.ts';
import {
  createVm,
  fetchVmStatus,
  findVm,
  findVmCheckingName,
  isVmOf,
  removeVm,
  storeUserData,
} from '../providers/harvester/vms.ts';
import { cancellation } from '../runtime/boundary.ts';
import type { Dependencies } from '../runtime/dependencies.ts';
import { guestClusterOf, hasForeignProviderId, referrerOf, vmIdentityOf } from './identities.ts';
import { inherit, wasLeftStarting } from './inheritance.ts';
import { ObjectScope } from './object-scope.ts';

/** How long a run waits for its VM to start. After that it reports the VM's state, and the VM monitor takes over. */
const START_WAIT_MS = 30_000;
const NODE_WAIT_MS = 30 * 60_000;

export function harvesterMachineActivities({ hub }: Dependencies) {
  async function fetchObjects(precondition: Precondition) {
    const scope = new ObjectScope(hub, harvesterMachineLifecycle, precondition);
    const machine = await scope.fetch();
    const related = await fetchRelatedObjects(machine, hub);
    return { scope, machine, ...related, poolNames: poolNamesOf(machine, related) };
  }

  return {
    /** Never creates a second VM for a machine. If the first is gone, Cluster API must replace the Machine. */
    async createHarvesterVm(precondition: Precondition): Promise<void> {
      const { scope, machine, owner, cluster, harvesterCluster, location, poolNames } =
        await fetchObjects(precondition);
      const { namespace, name, labels = {} } = machine.metadata;
      const secretName = owner?.spec?.bootstrap?.dataSecretName;
      if (machine.spec.providerID || !harvesterCluster || !location || !secretName) {
        throw new Superseded();
      }
      if (!/^[a-z0-9-]{1,63}$/.test(name)) {
        throw new Stalled(
          'InvalidName',
          `${name} cannot be a VM's host name; use at most 63 letters, digits and "-"`,
        );
      }
      const secret = await hub.get(secrets, { namespace, name: secretName });
      const bootstrap = secret?.data?.value;
      if (!bootstrap) {
        throw new Stalled(
          'BootstrapDataNotFound',
          `Secret ${namespace}/${secretName} has no key "value"; check the Machine's bootstrap provider`,
        );
      }
      const guest = guestClusterOf(harvesterCluster, cluster);
      const request: VmRequest = {
        ...vmIdentityOf(machine),
        guest,
        cloudProviderName: guest.clusterName,
        cluster: harvesterCluster.spec,
        role: capi.controlPlane in labels ? 'master' : 'worker',
        spec: machine.spec,
        usesIgnition: secretText(secret, 'format') === 'ignition',
      };
      const vm = await scope.callHarvester(machine, location, async (harvester) => {
        await inherit(harvester, machine, poolNames);
        const existing = await findVmCheckingName(harvester, request);
        if (existing) return existing;
        const resolved = await resolveInDomain(harvester, request, owner?.spec?.failureDomain);
        await scope.recordLocation(harvester);
        const address = await ensureAddress(harvester, request);
        // An earlier attempt may have reserved another address, before the spec was corrected.
        await releaseAddresses(harvester, request, poolNames, address?.address);
        await storeUserData(harvester, request, { ...resolved, address }, bootstrap);
        return createVm(harvester, request, resolved, 'Always');
      });
      await scope.patchSpec({ providerID: providerIdOf(vm) });
    },

    async awaitHarvesterVm(precondition: Precondition): Promise<VmStatus> {
      const { scope, machine, owner, location, poolNames } = await fetchObjects(precondition);
      if (!location) throw new Superseded();
      return scope.callHarvester(machine, location, async (harvester) => {
        const held = await inherit(harvester, machine, poolNames);
        if (hasForeignProviderId(machine) && !(await findVm(harvester, vmIdentityOf(machine)))) {
          throw foreignProviderId(machine);
        }
        const failureDomain =
          machine.status?.failureDomain ||
          owner?.spec?.failureDomain ||
          machine.spec.failureDomain ||
          undefined;
        await scope.recordLocation(harvester, { ...held, failureDomain });
        const fetchStatus = (): Promise<VmStatus> =>
          fetchVmStatus(harvester, vmIdentityOf(machine));
        const poll = async (): Promise<VmStatus | undefined> => {
          const status = await fetchStatus();
          return status.state === 'VMStarting' || status.state === 'NoAddress' ? undefined : status;
        };
        const options = { signal: harvester.signal, timeoutMs: START_WAIT_MS, intervalMs: 5000 };
        return (await pollFor(poll, options)) ?? fetchStatus();
      });
    },

    /**
     * Without a provider id Cluster API never finds the Node, and a cloud provider may be unable to
     * start. Returns the VM's status once the Node exists, or earlier if that differs from `reported`.
     */
    async setNodeProviderId(precondition: Precondition, reported: VmStatus): Promise<VmStatus> {
      const { scope, machine, cluster, location } = await fetchObjects(precondition);
      if (!cluster || !location) return reported;
      const { namespace, name } = machine.metadata;
      const key = { namespace, name: ownerKubeconfigName(cluster.metadata.name) };
      const kubeconfig = secretText(await hub.get(secrets, key), KUBECONFIG_KEY);
      if (!kubeconfig) return reported;
      const client = KubeClient.to(parseStoredKubeconfig(kubeconfig, `Secret ${keyText(key)}`));
      const access = { hub, location, referrer: referrerOf(machine), signal: cancellation() };
      return withHarvester(access, (harvester) => {
        const poll = async (): Promise<VmStatus | undefined> => {
          // The cluster's API server does not answer until its first machine has booted.
          const node = await client
            .until(harvester.signal)
            .get(nodes, { name })
            .catch(() => undefined);
          if (node && !node.spec?.providerID) {
            await initializeNode(client, node, await scope.fetch());
          }
          const status = await fetchVmStatus(harvester, vmIdentityOf(machine));
          const hasChanged =
            status.state !== reported.state ||
            !isDeepStrictEqual(status.addresses, reported.addresses);
          return node || hasChanged ? status : undefined;
        };
        return waitForHarvester(harvester, () => `Node ${name} to register`, poll, NODE_WAIT_MS);
      }).finally(() => client.close());
    },

    /** A HarvesterMachine that never created anything needs neither its owner nor Harvester for this. */
    async removeHarvesterVm(precondition: Precondition): Promise<void> {
      const { scope, machine, location, poolNames } = await fetchObjects(precondition);
      const {
        metadata: { name },
        spec,
        status,
      } = machine;
      const isRecorded = Boolean(spec.providerID || status?.home || status?.allocatedIPAddress);
      if (!isRecorded && !wasLeftStarting(machine)) return;
      if (!location) {
        throw new Stalled(
          'ClusterNotFound',
          `HarvesterMachine ${name} has a VM, but no HarvesterCluster that says where the VM is; restore its Machine, Cluster and HarvesterCluster, or delete the VM and then the finalizer`,
        );
      }
      await scope.callHarvester(machine, location, async (harvester) => {
        const identity = vmIdentityOf(machine);
        await inherit(harvester, machine, poolNames);
        if (hasForeignProviderId(machine)) {
          const vm = await harvester.client.get(virtualMachines, {
            namespace: harvester.target,
            name,
          });
          if (vm && !isVmOf(identity, vm)) throw foreignProviderId(machine);
        }
        await removeVm(harvester, identity, spec.volumes.length);
        await releaseAddresses(harvester, identity, poolNames);
      });
    },
  };
}

/** The pools in which the machine may hold an address. */
function poolNamesOf(
  { spec, status }: HarvesterMachine,
  { cluster, harvesterCluster }: RelatedObjects,
): string[] {
  const guest = harvesterCluster && guestClusterOf(harvesterCluster, cluster);
  return [
    ...vmPoolNamesOf(guest, spec.vmNetworkConfig, harvesterCluster?.spec.vmNetworkConfig),
    ...(status?.allocatedPoolRef ? [status.allocatedPoolRef] : []),
  ];
}

/** `assigned` is the failure domain of the owning Machine, which wins over the spec's. */
async function resolveInDomain(
  harvester: HarvesterSession,
  { role, spec }: VmRequest,
  assigned: string | undefined,
): Promise<ResolvedMachine> {
  if (!assigned) return resolveMachine(harvester, spec);
  if (role === 'worker') return resolveMachine(harvester, { ...spec, failureDomain: assigned });
  return {
    ...(await resolveMachine(harvester, spec)),
    ...(await spreadTo(harvester, spec, assigned)),
  };
}

const foreignProviderId = ({ metadata: { name }, spec }: HarvesterMachine): Stalled =>
  new Stalled(
    'ForeignProviderID',
    `the provider id ${spec.providerID} does not name a VM, and no VM ${name} has the machine's address, so any VM of that name is left alone; to remove the machine, delete that VM on Harvester and run "slipway retry"`,
  );

async function initializeNode(
  client: KubeClient,
  { metadata, spec }: Node,
  machine: HarvesterMachine,
): Promise<void> {
  await client.patch(nodes, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion },
    spec: {
      providerID: machine.spec.providerID,
      taints: spec?.taints?.filter(({ key }) => key !== UNINITIALIZED_TAINT),
    },
  });
}
