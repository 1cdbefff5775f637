import { isDeepStrictEqual } from 'node:util';
import type { HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { KUBECONFIG_KEY, ownerKubeconfigName } from '../../src/api/names.ts';
import { capi } from '../../src/cluster-api/contract.ts';
import { harvesterMachineLifecycle } from '../../src/cluster-api/harvester-machine/lifecycle.ts';
import { fetchRelatedObjects } from '../../src/cluster-api/harvester-machine/related-objects.ts';
import { UNINITIALIZED_TAINT } from '../../src/clusters/maintenance/node-health.ts';
import { Stalled, Superseded } from '../../src/common/failures.ts';
import { pollFor } from '../../src/common/wait.ts';
import { nodes, secrets, secretText, type Node } from '../../src/kube/builtin.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { parseStoredKubeconfig } from '../../src/kube/stored-kubeconfig.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { resolveMachine } from '../providers/harvester/resolve.ts';
import { virtualMachines } from '../providers/harvester/resources.ts';
import { waitForHarvester, withHarvester } from '../providers/harvester/session.ts';
import type { VmRequest } from '../providers/harvester/vm-manifest.ts';
import { providerIdOf, type VmStatus } from '../providers/harvester/vm-status.ts';
import {
  createVm,
  fetchVmStatus,
  findVmCheckingName,
  removeVm,
  storeUserData,
} from '../providers/harvester/vms.ts';
import { cancellation } from '../runtime/boundary.ts';
import type { Dependencies } from '../runtime/dependencies.ts';
import { guestClusterOf, referrerOf, vmIdentityOf } from './identities.ts';
import { ObjectScope } from './object-scope.ts';

/** How long a run waits for its VM to start. After that it reports the VM's state, and the VM monitor takes over. */
const START_WAIT_MS = 30_000;
const NODE_WAIT_MS = 30 * 60_000;

export function harvesterMachineActivities({ hub }: Dependencies) {
  async function fetchObjects(precondition: Precondition) {
    const scope = new ObjectScope(hub, harvesterMachineLifecycle, precondition);
    const machine = await scope.fetch();
    return { scope, machine, ...(await fetchRelatedObjects(machine, hub)) };
  }

  return {
    /** Never creates a second VM for a machine. If the first is gone, Cluster API must replace the Machine. */
    async createHarvesterVm(precondition: Precondition): Promise<void> {
      const { scope, machine, owner, cluster, harvesterCluster, location } =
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
      const request: VmRequest = {
        ...vmIdentityOf(machine),
        guest: guestClusterOf(harvesterCluster, cluster),
        role: capi.controlPlane in labels ? 'master' : 'worker',
        spec: {
          ...machine.spec,
          failureDomain: owner?.spec?.failureDomain || machine.spec.failureDomain,
        },
        usesIgnition: secretText(secret, 'format') === 'ignition',
      };
      const vm = await scope.callHarvester(machine, location, async (harvester) => {
        const existing = await findVmCheckingName(harvester, request);
        if (existing) return existing;
        const resolved = await resolveMachine(harvester, request.spec);
        await scope.recordLocation(harvester);
        await storeUserData(harvester, request, resolved, bootstrap);
        return createVm(harvester, request, resolved, 'Always');
      });
      await scope.patchSpec({ providerID: providerIdOf(vm) });
    },

    async awaitHarvesterVm(precondition: Precondition): Promise<VmStatus> {
      const { scope, machine, location } = await fetchObjects(precondition);
      if (!location) throw new Superseded();
      checkProviderId(machine);
      return scope.callHarvester(machine, location, async (harvester) => {
        await scope.recordLocation(harvester);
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
      const { scope, machine, location } = await fetchObjects(precondition);
      const { name } = machine.metadata;
      if (!machine.spec.providerID && !machine.status?.home) return;
      if (!location) {
        throw new Stalled(
          'ClusterNotFound',
          `HarvesterMachine ${name} has a VM, but no HarvesterCluster that says where the VM is; restore its Machine, Cluster and HarvesterCluster, or delete the VM and then the finalizer`,
        );
      }
      await scope.callHarvester(machine, location, async (harvester) => {
        const vm = await harvester.client.get(virtualMachines, {
          namespace: harvester.target,
          name,
        });
        if (vm) checkProviderId(machine);
        await removeVm(harvester, vmIdentityOf(machine), machine.spec.volumes.length);
      });
    },
  };
}

/** The original provider may have copied a Node's own id, which does not show whether the VM belongs to this machine. */
function checkProviderId({ metadata: { name }, spec: { providerID } }: HarvesterMachine): void {
  if (!providerID || providerID.startsWith('harvester://')) return;
  throw new Stalled(
    'ForeignProviderID',
    `the provider id ${providerID} does not name a VM, so VM ${name} is left alone; to remove the machine, delete that VM on Harvester and run "slipway retry"`,
  );
}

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
