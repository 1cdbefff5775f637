import type { Machine } from '../../src/api/provisioned-cluster.ts';
import { rangesOf } from '../../src/domain/claim.ts';
import { messageOf, Stalled, Superseded } from '../../src/domain/failures.ts';
import { isFounder, planMachines, withFound } from '../../src/domain/machines.ts';
import { annotations } from '../../src/domain/names.ts';
import { nodes, secrets } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { bootstrapToken, bootstrapTokenSecret } from '../../src/kubeadm/bootstrap-token.ts';
import { userData } from '../../src/kubeadm/user-data.ts';
import { isBuilt } from '../../src/lifecycles/provisioned-cluster.ts';
import { waitFor } from '../../src/wait.ts';
import type { Ticket } from '../../temporal/contract.ts';
import type { Dependencies } from '../dependencies.ts';
import { inCluster, readKey, readPki } from './credentials.ts';
import { rootPasswordHash } from './root-password.ts';
import { atSite, type Site } from './site.ts';

const JOIN_TIMEOUT_MINUTES = 20;
const GLANCE_MS = 3000;
/** How often to ask the platform about a machine that has not joined. */
const CHECK_MS = 30_000;

export function machineActivities(dependencies: Dependencies) {
  /** A step on one machine. A reset may replay it for a machine that has moved on, so it names the phase it is for. */
  const step =
    (phase: Machine['phase'], work: (site: Site, machine: Machine) => Promise<void>) =>
    (ticket: Ticket, name: string): Promise<void> =>
      atSite(
        dependencies,
        ticket,
        async (site) => {
          const machine = recorded(site, name);
          if (!machine || machine.phase === 'Failed') throw new Superseded();
          if (machine.phase !== phase) return;
          await work(site, machine).catch((error: unknown) => failOn(error, site, machine));
        },
        name,
      );

  return {
    /** Records the machines that exist and, during a build, those about to be made. Returns the record. */
    surveyMachines: (ticket: Ticket): Promise<Pick<Machine, 'name' | 'role' | 'phase'>[]> =>
      atSite(dependencies, ticket, async ({ cluster, provider, record }) => {
        const isBuilding = !isBuilt(cluster) && !cluster.metadata.deletionTimestamp;
        const found = (await provider.findMachines()).map((instance): Machine => ({
          ...instance,
          phase: isBuilt(cluster) ? 'Joined' : 'Planned',
        }));
        const { machines = [] } = await record((status) => {
          const known = withFound(status.machines ?? [], found);
          return { machines: isBuilding ? planMachines(cluster.spec, known) : known };
        });
        return machines.map(({ name, role, phase }) => ({ name, role, phase }));
      }),

    launchMachine: step('Planned', async (site, machine) => {
      const image = site.cluster.status?.image;
      if (!image) throw new Superseded();
      const instance = await site.provider.ensureMachine(machine, image);
      await update(site, { ...instance, phase: 'Booting' });
    }),

    sendBootData: step('Booting', (site, machine) =>
      inCluster(site, (client) => sendBootData(site, client, machine)),
    ),

    awaitNode: step('Booting', (site, machine) =>
      inCluster(site, async (client) => {
        await awaitNode(site, client, machine);
        await client.delete(
          secrets,
          bootstrapTokenSecret(bootstrapToken(await readKey(site, 'ca'), machine.name)).metadata,
        );
        await site.provider.eraseBootData(machine);
        await update(site, { ...machine, phase: 'Joined' });
      }),
    ),

    /** Only a failed machine, or any machine of a cluster that is being deleted. */
    destroyMachine: (ticket: Ticket, name: string): Promise<void> =>
      atSite(
        dependencies,
        ticket,
        async (site) => {
          const machine = recorded(site, name);
          if (!machine) return;
          if (machine.phase !== 'Failed' && !site.cluster.metadata.deletionTimestamp) {
            throw new Superseded();
          }
          await site.provider.removeMachine(machine);
          await site.record(({ machines }) => ({
            machines: machines?.filter((other) => other.name !== name),
          }));
        },
        name,
      ),
  };
}

const recorded = ({ cluster }: Site, name: string): Machine | undefined =>
  cluster.status?.machines?.find((machine) => machine.name === name);

async function update({ record }: Site, machine: Machine): Promise<void> {
  await record(({ machines }) => ({
    machines: machines?.map((other) => (other.name === machine.name ? machine : other)),
  }));
}

/** Marks a machine that will never become a node, so that the next try replaces it. */
async function failOn(error: unknown, site: Site, machine: Machine): Promise<never> {
  if (error instanceof Stalled && error.reason === 'MachineFailed') {
    await site.provider.eraseBootData(machine);
    await update(site, { ...machine, phase: 'Failed' });
  }
  throw error;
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
  const role = isFounder(machine.name, status.machines ?? []) ? 'founder' : machine.role;
  if (role !== 'founder') await client.apply(secrets, bootstrapTokenSecret(token));
  const cluster = {
    name: spec.clusterName,
    version: spec.version,
    endpoint: status.endpoint ?? '',
    ...rangesOf(site.cluster, account),
    hasExternalCloudProvider: account.spec.externalCloudProvider ?? false,
    pki,
  };
  const { nodeName = '', providerID = '' } = machine;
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
  { signal, provider, record }: Site,
  client: KubeClient,
  machine: Machine,
): Promise<void> {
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
    timeoutMs: JOIN_TIMEOUT_MINUTES * 60_000,
    onTimeout() {
      const trouble = delay || unreachable;
      return new Stalled(
        'MachineFailed',
        `machine ${machine.name} (${machine.providerID}) did not join in ${JOIN_TIMEOUT_MINUTES} minutes${trouble && ` (${trouble})`}; its console output says why, and "slipway retry" replaces it`,
      );
    },
  });
}

async function hasJoined(
  client: KubeClient,
  { nodeName = '', providerID }: Machine,
): Promise<boolean> {
  const node = await client.get(nodes, { name: nodeName });
  return (
    node?.spec?.providerID === providerID &&
    node?.metadata.annotations?.[annotations.booted] !== undefined
  );
}
