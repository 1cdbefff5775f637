import {
  addressOf,
  isNodeOf,
  nodeSymptom,
  READY_TIMEOUT_MINUTES,
} from '../../../src/clusters/maintenance/node-health.ts';
import { MASTERS } from '../../../src/clusters/pools/groups.ts';
import { fetchImageChoiceDigest } from '../../../src/clusters/provisioned/digests.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { messageOf, Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { nodes, services, type Node } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import { tryToUpdateAccess } from './access.ts';
import { withClusterScope, type ClusterScope, type ScopeOptions } from './cluster-scope.ts';
import { checkIfSecretsExisted, ensurePki, withClusterClient } from './credentials.ts';
import { describeCluster } from './description.ts';
import { recordKeptVolumes } from './kept-volumes.ts';
import { refreshKubeconfigs } from './kubeconfigs.ts';
import { ensureRootPassword } from './root-password.ts';

/** The Lease for what a cluster's machines share: its network, its load balancer and its keys. */
const SHARED: ScopeOptions = { lease: 'infrastructure' };
const SERVICE_REMOVAL_MS = 120_000;

/** The steps that concern a cluster as a whole. */
export function clusterWideActivities(dependencies: ClusterDependencies) {
  const step =
    (work: (scope: ClusterScope) => Promise<unknown>, options?: ScopeOptions) =>
    async (precondition: Precondition): Promise<void> => {
      await withClusterScope(dependencies, precondition, work, options);
    };

  return {
    /** Once a machine has booted from an image, only a retry or a new entry in the account chooses another image. */
    chooseImage: step(async (scope) => {
      const { hub, provider, recordStatus, stored } = scope;
      const { status = {} } = stored.cluster;
      const newest = await provider.preflight();
      const imageFor = await fetchImageChoiceDigest(stored, hub);
      const isKept =
        status.imageFor === imageFor &&
        status.machines?.some(({ phase }) => phase === 'Booting' || phase === 'Joined');
      const image = isKept ? await provider.findImage(MASTERS, status.image) : newest;
      const platformID = await provider.identify?.();
      await recordStatus(() => ({ image, imageFor, platformID }));
    }),

    ensureNetwork: step(({ provider }) => provider.ensureNetwork(), SHARED),

    ensureEndpoint: step(async ({ provider, recordStatus }) => {
      const endpoint = await provider.ensureEndpoint();
      await recordStatus(() => ({ endpoint }));
    }, SHARED),

    ensureCredentials: step(async (scope) => {
      if (!(await checkIfSecretsExisted(scope))) {
        await ensurePki(scope);
        await ensureRootPassword(scope);
      }
      await refreshKubeconfigs(scope);
      // The bindings may have been deleted, or the hub's credentials may come from a backup.
      if (isBuilt(scope.cluster)) await tryToUpdateAccess(scope);
    }, SHARED),

    describeCluster: step(describeCluster),

    awaitReadyNodes: step((scope) =>
      withClusterClient(scope, (client) => awaitReadyNodes(scope, client)),
    ),

    /** Returns an error's message instead of failing, because a dead cluster must not block its own removal. */
    removeServiceBalancers: (precondition: Precondition): Promise<string | undefined> =>
      withClusterScope(dependencies, precondition, async (scope) =>
        isBuilt(scope.cluster)
          ? withClusterClient(scope, removeServiceBalancers).then(() => undefined, messageOf)
          : undefined,
      ),

    removeEndpoint: step(({ provider }) => provider.removeEndpoint(), SHARED),

    removeNetwork: step(({ provider }) => provider.removeNetwork(), SHARED),

    recordKeptVolumes: (precondition: Precondition): Promise<string | undefined> =>
      withClusterScope(dependencies, precondition, recordKeptVolumes),
  };
}

async function awaitReadyNodes(
  { cluster, account, signal, recordStatus }: ClusterScope,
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
      const symptom = nodeSymptom(found.find(({ metadata }) => metadata.name === first));
      const needed = `a network plugin${account.spec.externalCloudProvider ? ' and a cloud controller' : ''}`;
      return new Stalled(
        'NodesNotReady',
        `nodes ${formatList(waitingFor)} cannot run Pods after ${READY_TIMEOUT_MINUTES} minutes (${first} ${symptom}); check that the add-ons of CloudAccount ${account.metadata.name} install ${needed}`,
      );
    },
  });
  // A VM has no address when it is made, and its Node may have none until a cloud controller runs.
  await recordStatus(({ machines }) => ({
    machines: machines?.map((machine) => ({
      ...machine,
      address: machine.address ?? addressOf(found.find((node) => isNodeOf(machine, node))),
    })),
  }));
}

/** Only the cluster's own controllers know everything that they made for a Service. */
async function removeServiceBalancers(client: KubeClient): Promise<void> {
  const listLoadBalancers = async (): Promise<KubeObject[]> =>
    (await client.list(services)).filter(({ spec }) => spec?.type === 'LoadBalancer');
  for (const { metadata } of await listLoadBalancers()) await client.delete(services, metadata);
  await waitFor(async () => (await listLoadBalancers()).length === 0, {
    intervalMs: 5000,
    timeoutMs: SERVICE_REMOVAL_MS,
    onTimeout: () => new Error('some Services are still terminating'),
  });
}
