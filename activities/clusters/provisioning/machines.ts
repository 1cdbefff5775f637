import { annotations } from '../../../src/api/names.ts';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import { timestamp } from '../../../src/api/status.ts';
import { policyOf } from '../../../src/clusters/accounts/operations.ts';
import { rangesOf } from '../../../src/clusters/blueprint/blueprint.ts';
import {
  bootstrapToken,
  bootstrapTokenSecret,
} from '../../../src/clusters/kubeadm/bootstrap-token.ts';
import { userData } from '../../../src/clusters/kubeadm/user-data.ts';
import { isInitNode, planMachines, withFound } from '../../../src/clusters/maintenance/machines.ts';
import { hasUnrecordedMachines } from '../../../src/clusters/maintenance/outdated-backup.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { messageOf, Stalled, Superseded } from '../../../src/common/failures.ts';
import { formatDuration } from '../../../src/common/text.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { nodes, secrets } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { inCluster, readPki } from './credentials.ts';
import { markBuilt } from './handover.ts';
import {
  hasJoined,
  joiningStep,
  recorded,
  revokeToken,
  strikeOff,
  update,
} from './machine-steps.ts';
import { rootPasswordHash } from './root-password.ts';
import { atSite, type Site } from './site.ts';

const GLANCE_MS = 3000;
/** How often to ask the platform about a machine that has not joined. */
const CHECK_MS = 30_000;

export function machineActivities(dependencies: ClusterDependencies) {
  return {
    /** Records the machines that exist and, during a build, those about to be made. Returns the record. */
    surveyMachines: (
      precondition: Precondition,
    ): Promise<Pick<Machine, 'name' | 'role' | 'phase'>[]> =>
      atSite(dependencies, precondition, async (site) => {
        const { cluster, provider, record } = site;
        const isBuilding = !isBuilt(cluster) && !cluster.metadata.deletionTimestamp;
        const found = (await provider.findMachines()).map((instance): Machine => ({
          ...instance,
          phase: isBuilt(cluster) ? 'Joined' : 'Planned',
        }));
        if (isBuilding && found.length > 0 && (await wasHandedOver(site))) {
          await record(() => ({ restore: {} }));
          await markBuilt(site.hub, precondition);
          throw new Superseded();
        }
        const { machines = [] } = await record((status) => {
          const known = withFound(status.machines ?? [], found);
          return {
            machines: isBuilding ? planMachines(cluster.spec, known) : known,
            // Also during a build, since `wasHandedOver` says no for a cluster that is slow to answer.
            ...(hasUnrecordedMachines(status, found) && { restore: {} }),
          };
        });
        return machines.map(({ name, role, phase }) => ({ name, role, phase }));
      }),

    launchMachine: joiningStep(dependencies, 'Planned', async (site, machine) => {
      const image = site.cluster.status?.image;
      if (!image) throw new Superseded();
      const instance = await site.provider.ensureMachine(machine, image);
      await update(site, machine, { ...instance, phase: 'Booting' });
    }),

    sendBootData: joiningStep(dependencies, 'Booting', (site, machine) =>
      inCluster(site, (client) => sendBootData(site, client, machine)),
    ),

    awaitNode: joiningStep(dependencies, 'Booting', (site, machine) =>
      inCluster(site, async (client) => {
        await awaitNode(site, client, machine);
        await revokeToken(site, client, machine);
        await site.provider.eraseBootData(machine);
        // In a cluster that is in use, it must also prove healthy.
        if (!isBuilt(site.cluster)) {
          await update(site, machine, { phase: 'Joined', since: undefined });
        }
      }),
    ),

    /** Only a machine that failed during the build, or any machine of a cluster that is being deleted. */
    destroyMachine: (precondition: Precondition, name: string): Promise<void> =>
      atSite(
        dependencies,
        precondition,
        async (site) => {
          const machine = recorded(site, name);
          if (!machine) return;
          const hasFailedInBuild = machine.phase === 'Failed' && !isBuilt(site.cluster);
          if (!hasFailedInBuild && !site.cluster.metadata.deletionTimestamp) {
            throw new Superseded();
          }
          await site.provider.removeMachine(machine);
          await strikeOff(site, machine);
        },
        name,
      ),
  };
}

/** A backup that was taken during the build does not say so. Nodes get this note only after the handover. */
async function wasHandedOver(site: Site): Promise<boolean> {
  const found = await inCluster(site, (client) =>
    client.until(AbortSignal.timeout(GLANCE_MS)).list(metadataOf(nodes)),
  ).catch(() => []);
  return found.some(({ metadata }) => metadata.annotations?.[annotations.madeAs] !== undefined);
}

async function sendBootData(site: Site, client: KubeClient, machine: Machine): Promise<void> {
  const {
    cluster: { spec, status = {} },
    account,
    provider,
  } = site;
  if (await hasJoined(client.until(AbortSignal.timeout(GLANCE_MS)), machine).catch(() => false)) {
    return;
  }
  const pki = await readPki(site);
  const token = bootstrapToken(pki.ca, machine.name);
  const role =
    !isBuilt(site.cluster) && isInitNode(machine.name, status.machines ?? [])
      ? 'init'
      : machine.role;
  if (role !== 'init') await client.apply(secrets, bootstrapTokenSecret(token));
  const cluster = {
    name: spec.clusterName,
    version: spec.version,
    endpoint: status.endpoint ?? '',
    ...rangesOf(site),
    hasExternalCloudProvider: account.spec.externalCloudProvider ?? false,
    pki,
  };
  const { nodeName = '', providerID = '' } = machine;
  if (isBuilt(site.cluster)) await update(site, machine, { since: timestamp(new Date()) });
  await provider.sendBootData(
    machine,
    userData({
      cluster,
      role,
      nodeName,
      providerID,
      token,
      settings: account.spec.machines,
      rootPasswordHash: await rootPasswordHash(site),
      additions: provider.bootAdditions?.(role),
    }),
  );
}

async function awaitNode(
  { signal, provider, record, stored }: Site,
  client: KubeClient,
  machine: Machine,
): Promise<void> {
  const { joinTimeoutSeconds } = policyOf(stored);
  let [checkedAt, delay, unreachable] = [Date.now(), '', ''];
  const check = async (): Promise<boolean> => {
    unreachable = '';
    const isNode = await hasJoined(client, machine).catch((error: unknown) => {
      unreachable = `${messageOf(error)}; may the hub reach that address?`;
      return false;
    });
    if (isNode || Date.now() < checkedAt + CHECK_MS) return isNode;
    checkedAt = Date.now();
    const said = delay;
    delay = (await provider.checkMachine(machine)) ?? '';
    if (delay !== said) await record(() => ({ lastError: delay || undefined }));
    return false;
  };
  await waitFor(check, {
    signal,
    intervalMs: 5000,
    timeoutMs: joinTimeoutSeconds * 1000,
    onTimeout() {
      const trouble = delay || unreachable;
      return new Stalled(
        'MachineFailed',
        `machine ${machine.name} (${machine.providerID}) did not join in ${formatDuration(joinTimeoutSeconds)}${trouble && ` (${trouble})`}; its console output says why, and "slipway retry" replaces it`,
      );
    },
  });
}
