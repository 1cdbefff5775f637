import type { HarvesterMachine } from '../../src/api/harvester-machine.ts';
import { KUBECONFIG_KEY, ownerKubeconfigName } from '../../src/api/names.ts';
import { capi } from '../../src/cluster-api/contract.ts';
import { familyOf, harvesterMachineLifecycle } from '../../src/cluster-api/harvester-machine.ts';
import { UNINITIALIZED_TAINT } from '../../src/clusters/maintenance/node-health.ts';
import { Stalled, Superseded } from '../../src/common/failures.ts';
import { nodes, secrets, secretText, type Node } from '../../src/kube/builtin.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { keyText } from '../../src/kube/objects.ts';
import { parseStoredKubeconfig } from '../../src/kube/stored-kubeconfig.ts';
import type { Precondition } from '../../temporal/contract.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { resolveMachine } from '../providers/harvester/resolve.ts';
import { virtualMachines } from '../providers/harvester/resources.ts';
import { StillWaiting, waitForHarvester, withHarvester } from '../providers/harvester/session.ts';
import type { VmIdentity, VmRequest } from '../providers/harvester/vm-manifest.ts';
import { providerIdOf, type VmStatus } from '../providers/harvester/vm-status.ts';
import {
  findVmCheckingName,
  createVm,
  fetchVmStatus,
  removeVm,
  storeUserData,
} from '../providers/harvester/vms.ts';
import { cancellation } from '../runtime/boundary.ts';
import { guestOf, ownerNameOf, referrerOf, Step } from './step.ts';

/** After this the run ends, saying how the VM stands, and the VM monitor takes over. */
const START_MS = 30_000;
const NODE_WAIT_MS = 30 * 60_000;

export const identityOf = (machine: HarvesterMachine): VmIdentity => ({
  name: machine.metadata.name,
  owner: ownerNameOf(machine),
  providerID: machine.spec.providerID || undefined,
});

export function harvesterMachineActivities({ hub }: MemberDependencies) {
  async function open(precondition: Precondition) {
    const step = new Step(hub, harvesterMachineLifecycle, precondition);
    const machine = await step.read();
    return { step, machine, ...(await familyOf(machine, hub)) };
  }

  return {
    /** Never a second time: a VM that was recorded and has gone is for Cluster API to replace. */
    async createHarvesterVm(precondition: Precondition): Promise<void> {
      const { step, machine, owner, cluster, harvesterCluster, home } = await open(precondition);
      const { namespace, name, labels = {} } = machine.metadata;
      const secretName = owner?.spec?.bootstrap?.dataSecretName;
      if (machine.spec.providerID || !harvesterCluster || !home || !secretName) {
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
      const order: VmRequest = {
        ...identityOf(machine),
        guest: guestOf(harvesterCluster, cluster),
        role: capi.controlPlane in labels ? 'master' : 'worker',
        spec: {
          ...machine.spec,
          failureDomain: owner?.spec?.failureDomain || machine.spec.failureDomain,
        },
        usesIgnition: secretText(secret, 'format') === 'ignition',
      };
      const vm = await step.onHarvester(machine, home, async (harvester) => {
        const present = await findVmCheckingName(harvester, order);
        if (present) return present;
        const materials = await resolveMachine(harvester, order.spec);
        await step.recordHome(harvester);
        await storeUserData(harvester, order, materials, bootstrap);
        return createVm(harvester, order, materials, 'Always');
      });
      await step.publish({ providerID: providerIdOf(vm) });
    },

    async awaitHarvesterVm(precondition: Precondition): Promise<VmStatus> {
      const { step, machine, home } = await open(precondition);
      if (!home) throw new Superseded();
      checkProviderId(machine);
      return step.onHarvester(machine, home, async (harvester) => {
        await step.recordHome(harvester);
        const inspect = (): Promise<VmStatus> => fetchVmStatus(harvester, identityOf(machine));
        const settled = async (): Promise<VmStatus | false> => {
          const standing = await inspect();
          return standing.state !== 'VMStarting' && standing.state !== 'NoAddress' && standing;
        };
        return waitForHarvester(harvester, () => 'the VM', settled, START_MS).catch(
          (error: unknown) => {
            if (!(error instanceof StillWaiting)) throw error;
            return inspect();
          },
        );
      });
    },

    /**
     * Without a provider id Cluster API never finds the Node, and a cloud provider may be unable to
     * start. Returns early if the VM changes, which is news of its own.
     */
    async nameNode(precondition: Precondition, seen: VmStatus): Promise<VmStatus> {
      const { step, machine, cluster, home } = await open(precondition);
      const key = {
        namespace: precondition.namespace,
        name: ownerKubeconfigName(cluster?.metadata.name ?? ''),
      };
      const kubeconfig = cluster && secretText(await hub.get(secrets, key), KUBECONFIG_KEY);
      if (!kubeconfig || !home) return seen;
      const client = KubeClient.to(parseStoredKubeconfig(kubeconfig, `Secret ${keyText(key)}`));
      const access = { hub, home, referrer: referrerOf(machine), signal: cancellation() };
      return withHarvester(access, (harvester) => {
        const news = async (): Promise<VmStatus | false> => {
          const node = await client
            .until(harvester.signal)
            .get(nodes, { name: precondition.name })
            .catch(() => undefined);
          if (node && !node.spec?.providerID) await giveProviderId(client, node, await step.read());
          const standing = await fetchVmStatus(harvester, identityOf(machine));
          return (node !== undefined || standing.description !== seen.description) && standing;
        };
        return waitForHarvester(
          harvester,
          () => `Node ${precondition.name} to register`,
          news,
          NODE_WAIT_MS,
        );
      }).finally(() => client.close());
    },

    /** One that never made anything needs neither its owner nor Harvester. */
    async removeHarvesterVm(precondition: Precondition): Promise<void> {
      const { step, machine, home } = await open(precondition);
      if (!machine.spec.providerID && !machine.status?.home) return;
      if (!home) {
        throw new Stalled(
          'ClusterNotFound',
          `HarvesterMachine ${precondition.name} has a VM, but no HarvesterCluster that says where; restore its Machine, Cluster and HarvesterCluster, or delete the VM and then its finalizer`,
        );
      }
      await step.onHarvester(machine, home, async (harvester) => {
        if (
          await harvester.client.get(virtualMachines, {
            namespace: harvester.target,
            name: precondition.name,
          })
        ) {
          checkProviderId(machine);
        }
        await removeVm(harvester, identityOf(machine), machine.spec.volumes.length);
      });
    },
  };
}

/** The original provider may have copied a Node's own id, which says nothing about whose the VM is. */
function checkProviderId({ metadata: { name }, spec: { providerID } }: HarvesterMachine): void {
  if (!providerID || providerID.startsWith('harvester://')) return;
  throw new Stalled(
    'ForeignProviderID',
    `the provider id ${providerID} does not name a VM, so VM ${name} is left alone; to be rid of the machine, delete that VM on Harvester and run "slipway retry"`,
  );
}

async function giveProviderId(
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
