import { nodeSymptom } from '../../../src/clusters/maintenance/node-health.ts';
import { fetchImageChoiceDigest } from '../../../src/clusters/provisioned/lifecycle.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { messageOf, Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { nodes, services, type Node } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { installAddons } from './addons.ts';
import { ensureKubeconfig, ensurePki, hadSecrets, inCluster } from './credentials.ts';
import { describeCluster } from './description.ts';
import { addressOf, isNodeOf } from './machine-steps.ts';
import { ensureRootPassword } from './root-password.ts';
import { atSite, type Site } from './site.ts';

const INFRASTRUCTURE = 'infrastructure';
const READY_TIMEOUT_MINUTES = 15;
const SERVICE_REMOVAL_MS = 120_000;

/** The steps that concern a cluster as a whole. */
export function infrastructureActivities(dependencies: ClusterDependencies) {
  const step =
    (work: (site: Site) => Promise<unknown>, part?: string) =>
    async (precondition: Precondition): Promise<void> => {
      await atSite(dependencies, precondition, work, part);
    };

  return {
    /** Once a machine has booted from an image, it takes a retry or a new entry in the account to choose another. */
    chooseImage: step(async ({ hub, provider, record, stored }) => {
      const { status = {} } = stored.cluster;
      const newest = await provider.preflight();
      const imageFor = await fetchImageChoiceDigest(stored, hub);
      const isKept =
        status.imageFor === imageFor &&
        status.machines?.some(({ phase }) => phase === 'Booting' || phase === 'Joined');
      const image = isKept ? await provider.findImage('master', status.image) : newest;
      const platformID = await provider.identify?.();
      await record(() => ({ image, imageFor, platformID }));
    }),

    ensureNetwork: step(({ provider }) => provider.ensureNetwork(), INFRASTRUCTURE),

    ensureEndpoint: step(async ({ provider, record }) => {
      const endpoint = await provider.ensureEndpoint();
      await record(() => ({ endpoint }));
    }, INFRASTRUCTURE),

    ensureCredentials: step(async (site) => {
      if (!(await hadSecrets(site))) {
        await ensurePki(site);
        await ensureRootPassword(site);
      }
      await ensureKubeconfig(site);
    }, INFRASTRUCTURE),

    installAddons: step(installAddons),

    describeCluster: step(describeCluster),

    awaitReadyNodes: step((site) => inCluster(site, (client) => awaitReadyNodes(site, client))),

    /** Returns why it could not be done, if so. A dead cluster must not hold up its own removal. */
    removeServiceBalancers: (precondition: Precondition): Promise<string | undefined> =>
      atSite(dependencies, precondition, async (site) =>
        isBuilt(site.cluster)
          ? inCluster(site, removeServiceBalancers).then(() => undefined, messageOf)
          : undefined,
      ),

    removeEndpoint: step(({ provider }) => provider.removeEndpoint(), INFRASTRUCTURE),

    removeNetwork: step(({ provider }) => provider.removeNetwork(), INFRASTRUCTURE),
  };
}

async function awaitReadyNodes(
  { cluster, account, signal, record }: Site,
  client: KubeClient,
): Promise<void> {
  let waitingFor = cluster.status?.machines?.map(({ name, nodeName }) => nodeName ?? name) ?? [];
  let found: Node[] = [];
  const areReady = async (): Promise<boolean> => {
    found = await client.list(nodes);
    const ready = new Set(
      found.filter((node) => !nodeSymptom(node)).map(({ metadata }) => metadata.name),
    );
    waitingFor = waitingFor.filter((name) => !ready.has(name));
    return waitingFor.length === 0;
  };
  await waitFor(areReady, {
    signal,
    intervalMs: 5000,
    timeoutMs: READY_TIMEOUT_MINUTES * 60_000,
    onTimeout() {
      const [first] = waitingFor;
      const trouble = nodeSymptom(found.find(({ metadata }) => metadata.name === first));
      const needed = `a network plugin${account.spec.externalCloudProvider ? ' and a cloud controller' : ''}`;
      return new Stalled(
        'NodesNotReady',
        `nodes ${formatList(waitingFor)} cannot run Pods after ${READY_TIMEOUT_MINUTES} minutes (${first} ${trouble}); check that the add-ons of CloudAccount ${account.metadata.name} install ${needed}`,
      );
    },
  });
  // A VM has no address when it is made, and its Node may have none until a cloud controller runs.
  await record(({ machines }) => ({
    machines: machines?.map((machine) => ({
      ...machine,
      address: machine.address ?? addressOf(found.find((node) => isNodeOf(machine, node))),
    })),
  }));
}

/** Only the cluster's own controllers know everything that they made for a Service. */
async function removeServiceBalancers(client: KubeClient): Promise<void> {
  const balanced = async (): Promise<KubeObject[]> =>
    (await client.list(services)).filter(({ spec }) => spec?.type === 'LoadBalancer');
  for (const { metadata } of await balanced()) await client.delete(services, metadata);
  await waitFor(async () => (await balanced()).length === 0, {
    intervalMs: 5000,
    timeoutMs: SERVICE_REMOVAL_MS,
    onTimeout: () => new Error('some Services are still terminating'),
  });
}
