// The steps that make a restored cluster agree with the machines that it has now.
import { log } from '@temporalio/activity';
import pLimit from 'p-limit';
import { annotations } from '../../../src/api/names.ts';
import type { Machine } from '../../../src/api/provisioned-cluster.ts';
import type { Recovery } from '../../../src/api/recovery.ts';
import { inService, MACHINES_AT_ONCE } from '../../../src/clusters/maintenance/machines.ts';
import { isNodeOf, nodeOf, nodeSymptom } from '../../../src/clusters/maintenance/node-health.ts';
import {
  pauseImageOf,
  restarterKeyOf,
  restarterOf,
  shouldRestart,
} from '../../../src/clusters/recovery/caches.ts';
import { toBeRemoved } from '../../../src/clusters/recovery/plan.ts';
import { revisionAt } from '../../../src/clusters/recovery/state.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { formatList } from '../../../src/common/text.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { leases, nodes, pods, type Node } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { releaseVolumes } from '../../../src/kube/drain.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { ClusterDependencies } from '../dependencies.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import { fetchNode } from '../provisioning/nodes.ts';
import { restoreStep } from './founding.ts';

/** A kubelet tries its API server again at least once a minute. */
const KUBELET_PATIENCE_MS = 180_000;

interface RestoredScope extends ClusterScope {
  client: KubeClient;
  recovery: Recovery;
  machines: Machine[];
}

export function restoredClusterActivities(dependencies: ClusterDependencies) {
  const step = <T>(work: (scope: RestoredScope) => Promise<T>) =>
    restoreStep(dependencies, (scope, recovery) =>
      withClusterClient(scope, (client) =>
        work({ ...scope, client, recovery, machines: scope.cluster.status?.machines ?? [] }),
      ),
    );

  return {
    /** A kubelet registers its Node only once, so a worker that joined after the snapshot cannot come back. */
    discardUnknownWorkers: step(async ({ client, machines, recordStatus }): Promise<string[]> => {
      const restored = await client.list(nodes);
      const unknown = inService(machines, 'worker')
        .filter((worker) => !nodeOf(worker, restored))
        .map(({ name }) => name);
      await recordStatus((status) => ({
        machines: status.machines?.map((each) =>
          unknown.includes(each.name) ? toBeRemoved(each) : each,
        ),
      }));
      return unknown;
    }),

    /** Only a Node that one of Slipway's machines made is deleted. The owner may have added others. */
    deleteStaleNodes: step(async ({ client, machines, signal }) => {
      const stale = (await client.list(nodes)).filter(
        (node) => isSlipways(node) && !machines.some((machine) => isNodeOf(machine, node)),
      );
      await pLimit(MACHINES_AT_ONCE).map(stale, async (node) => {
        if (node.status?.volumesAttached?.length) await releaseVolumes(client, node, signal);
        await client.delete(nodes, node.metadata);
      });
    }),

    /** A worker that stays away is left to repair, with its usual limits. */
    awaitWorkers: step(async (scope) => {
      const { client, machines } = scope;
      const areAllBack = async (): Promise<boolean> => {
        const [master] = inService(machines, 'master');
        const isMasterReady = master && !nodeSymptom(await fetchNode(client, master));
        const returned = await listReturnedWorkers(scope);
        return Boolean(isMasterReady) && returned.length === inService(machines, 'worker').length;
      };
      const { signal } = scope;
      await pollFor(areAllBack, { signal, intervalMs: 5000, timeoutMs: KUBELET_PATIENCE_MS });
    }),

    restartCaches: step(async (scope) => {
      const { client, machines, recovery } = scope;
      const allNodes = await client.list(nodes);
      // The new master's Node was written after the restore, so it shows where etcd's revisions went on.
      const master = machines.find(({ name }) => name === recovery.master);
      const revision = Number(master && nodeOf(master, allNodes)?.metadata.resourceVersion);
      if (revision >= revisionAt(Date.parse(recovery.startedAt))) return;
      // After a stall, the retry says that someone has seen to the kubelets.
      if (!recovery.staleKubelets) await restartKubelets(scope, allNodes);
      await restartPods(scope);
    }),
  };
}

const isSlipways = ({ metadata }: Node): boolean =>
  [annotations.booted, annotations.madeAs].some((key) => metadata.annotations?.[key]);

/** The snapshot shows every Node as Ready, so only a Lease that was renewed since tells that a kubelet is back. */
async function listReturnedWorkers({
  client,
  machines,
  recovery,
}: RestoredScope): Promise<Machine[]> {
  const silent = (await client.list(leases, { namespace: 'kube-node-lease' }))
    .filter(({ spec }) => Date.parse(spec?.renewTime ?? '') < Date.parse(recovery.startedAt))
    .map(({ metadata }) => metadata.name);
  return inService(machines, 'worker').filter(({ nodeName = '' }) => !silent.includes(nodeName));
}

async function restartKubelets(scope: RestoredScope, allNodes: readonly Node[]): Promise<void> {
  const { client, signal, cluster, recovery, recordStatus } = scope;
  const workers = await listReturnedWorkers(scope);
  const image = pauseImageOf(allNodes);
  const inTurn = pLimit(MACHINES_AT_ONCE);
  await inTurn.map(workers, async (worker) => {
    if (!image) return;
    // A Pod that the cluster's admission refuses counts as one that did not run.
    await client.create(pods, restarterOf(worker, image)).catch(ignoring(400, 403, 409, 422, 500));
  });
  let unfinished = workers;
  const haveAllRun = async (): Promise<boolean> => {
    const found = await client.list(pods, { namespace: 'kube-system' });
    const done = found.filter(({ status }) => status?.phase === 'Succeeded');
    unfinished = workers.filter(
      (worker) => !done.some(({ metadata }) => metadata.name === restarterKeyOf(worker).name),
    );
    return unfinished.length === 0;
  };
  await pollFor(haveAllRun, { signal, intervalMs: 5000, timeoutMs: KUBELET_PATIENCE_MS });
  await inTurn.map(workers, (worker) =>
    client.delete(pods, restarterKeyOf(worker), { gracePeriodSeconds: 0 }),
  );
  if (unfinished.length === 0) return;
  const staleKubelets = unfinished.map(({ name }) => name);
  await recordStatus(() => ({ recovery: { ...recovery, staleKubelets } }));
  throw new Stalled(
    'KubeletNotRestarted',
    `cluster ${cluster.metadata.name} is restored, but the kubelets of ${formatList(staleKubelets)} did not run the Pod that restarts them, and may not see changes; restart those kubelets or machines, then run "slipway retry"`,
  );
}

/** A Pod that was made after the restore began has nothing old in its caches. */
async function restartPods({ client, recovery }: RestoredScope): Promise<void> {
  const old = (await client.list(pods))
    .filter(shouldRestart)
    .filter(({ metadata }) => (metadata.creationTimestamp ?? '') < recovery.startedAt);
  log.info('restarting the Pods that may watch the API', { count: old.length });
  await pLimit(MACHINES_AT_ONCE).map(old, ({ metadata }) => client.delete(pods, metadata));
}
