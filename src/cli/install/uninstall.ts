import { setTimeout as sleep } from 'node:timers/promises';
import { deleteAutoscalerNamespace } from '../../../activities/clusters/autoscaler-objects/namespace.ts';
import { removeJobFinalizer } from '../../../activities/delivery/objects/job-finalizer.ts';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { MEMBER_KINDS } from '../../../temporal/contract.ts';
import { clusters, stateOf } from '../../api/cluster.ts';
import { crdNameOf } from '../../api/kinds.ts';
import { labels, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { isUnderway } from '../../api/status.ts';
import { messageOf } from '../../common/failures.ts';
import { countOf, formatList } from '../../common/text.ts';
import { autoscalingManifests } from '../../install/autoscaling.ts';
import { BUILD_RECORD } from '../../install/build-record.ts';
import { fetchKindOwnership } from '../../install/installed-crds.ts';
import { policies } from '../../install/policies/index.ts';
import { clusterApiBinding, roles } from '../../install/roles.ts';
import { configMaps, crds, namespaced, namespaces } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { ignoring, retryOnConflict } from '../../kube/errors.ts';
import { keyText, type Manifest } from '../../kube/objects.ts';
import { detectLiqo } from '../../peering/peers/scope.ts';
import { hasFinalizer, type Lifecycle } from '../../runtime/lifecycle.ts';
import { lastReportOf } from '../../runtime/status.ts';
import { fetchMemberEndpointFromHere } from '../hub/member-endpoint.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { print, printError } from '../terminal/output.ts';
import { deleteDeliveryRecords } from './delivery-records.ts';

const jobs = namespaced('batch/v1', 'Job');
/**
 * Long enough for the hub's authorizer to notice that the bindings are gone. Also long enough for a
 * Slipway that runs with other credentials to put a finalizer back, which is how it is detected.
 */
const SETTLE_MS = 2000;
const MEMBER_DEADLINE_MS = 30_000;
const KINDS_WITH_MACHINES = ['ProvisionedCluster', 'HarvesterCluster', 'HarvesterMachine'];

export async function uninstall(
  options: HubOptions & { deleteCrds?: boolean; force?: boolean },
): Promise<void> {
  const { hub } = openHub(options);
  const { ours, missing } = await fetchKindOwnership(hub);
  const installed = ours.filter((kind) => !missing.includes(kind));
  const installedLifecycles = Object.values(lifecycles).filter(({ kind }) =>
    installed.includes(kind),
  );
  if (!options.force) await refuseIfBusy(hub, installedLifecycles, options.deleteCrds);

  // Without the record, every worker and watcher stops working.
  await hub.delete(configMaps, BUILD_RECORD);
  // The roles go next, so that a worker that is still running can neither put a finalizer back nor act on a deletion.
  await deleteAll(
    hub,
    [...roles(), clusterApiBinding, ...autoscalingManifests()].filter(
      ({ kind }) => kind !== 'Namespace',
    ),
  );
  await sleep(SETTLE_MS);
  if (installed.includes(clusters)) await removeMemberFinalizers(hub);
  const count = await removeFinalizers(hub, installedLifecycles);
  await sleep(SETTLE_MS);
  if ((await removeFinalizers(hub, installedLifecycles)) > 0) {
    throw new Error(
      'Slipway is still running with other credentials, and has put its finalizers back; stop its workers and watchers, and uninstall again',
    );
  }
  // Without Slipway, an autoscaler would drain Nodes whose machines nobody removes.
  for (const { metadata } of await hub.list(namespaces, { labelSelector: labels.clusterId })) {
    await deleteAutoscalerNamespace(hub, { id: metadata.labels?.[labels.clusterId] ?? '' });
  }
  await deleteAll(hub, policies());
  if (options.deleteCrds) {
    for (const kind of installed) await hub.delete(crds, { name: crdNameOf(kind) });
    await deleteDeliveryRecords(hub);
  }

  print(
    `Removed Slipway's ${options.deleteCrds ? 'roles, policies and CRDs' : 'roles and policies'}, and its finalizers from ${countOf(count, 'object')}.`,
  );
  print(
    `Every cluster and workload keeps running. Namespace ${SYSTEM_NAMESPACE} was kept, because it holds the clusters' keys.`,
  );
}

async function refuseIfBusy(
  hub: KubeClient,
  installedLifecycles: Lifecycle[],
  deleteCrds = false,
): Promise<void> {
  for (const lifecycle of installedLifecycles.filter(({ kind }) =>
    KINDS_WITH_MACHINES.includes(kind.kind),
  )) {
    const { kind } = lifecycle.kind;
    const objects = (await hub.list(lifecycle.kind)).filter((object) =>
      hasFinalizer(lifecycle, object),
    );
    const describe = (some: typeof objects): string =>
      `${kind} ${formatList(some.map(({ metadata }) => keyText(metadata)))}`;
    const busy = objects.filter(
      (object) =>
        object.metadata.deletionTimestamp !== undefined ||
        isUnderway(lastReportOf(lifecycle, object)?.state),
    );
    if (busy.length > 0) {
      throw new Error(
        `${describe(busy)} is being built, changed or deleted, and would be left unfinished; wait until that is done, or pass --force`,
      );
    }
    if (deleteCrds && kind === 'HarvesterMachine' && objects.length > 0) {
      throw new Error(
        `Cluster API may drain the node of ${describe(objects)} when its CRD is deleted; leave out --delete-crds, or pass --force`,
      );
    }
  }
}

async function deleteAll(hub: KubeClient, manifests: Manifest[]): Promise<void> {
  for (const manifest of manifests) {
    const resource = await hub.discover(manifest);
    if (resource) await hub.delete(resource, manifest.metadata);
  }
}

/** Returns how many objects had a finalizer. */
async function removeFinalizers(server: KubeClient, ofKinds: Lifecycle[]): Promise<number> {
  let count = 0;
  for (const lifecycle of ofKinds) {
    const objects = (await server.list(lifecycle.kind).catch(ignoring(404))) ?? [];
    const managed = objects.filter(
      (object) => hasFinalizer(lifecycle, object) && !lifecycle.isIgnored?.(object),
    );
    for (const { metadata: key } of managed) {
      count++;
      await retryOnConflict(async () => {
        const { resourceVersion, finalizers: all = [] } =
          (await server.get(lifecycle.kind, key))?.metadata ?? {};
        const finalizers = all.filter((name) => !lifecycle.finalizers.includes(name));
        await server
          .patch(lifecycle.kind, key, { metadata: { resourceVersion, finalizers } })
          .catch(ignoring(404));
      });
    }
  }
  return count;
}

async function removeMemberFinalizers(hub: KubeClient): Promise<void> {
  const members = (await hub.list(clusters)).filter(
    (cluster) => stateOf(cluster) === 'Approved' || stateOf(cluster) === 'Offline',
  );
  await Promise.all(
    members.map(async (cluster) => {
      try {
        const member = KubeClient.to(await fetchMemberEndpointFromHere(hub, cluster)).until(
          AbortSignal.timeout(MEMBER_DEADLINE_MS),
        );
        if (!(await detectLiqo(member))) {
          await removeFinalizers(
            member,
            MEMBER_KINDS.map((kind) => lifecycles[kind]),
          );
        }
        for (const { metadata } of await member.list(jobs, { labelSelector: labels.owner })) {
          await retryOnConflict(async () => {
            const job = await member.get(jobs, metadata);
            if (job) await removeJobFinalizer(member, jobs, job);
          });
        }
      } catch (error) {
        printError(
          `Cluster ${cluster.metadata.name} may still have Slipway's finalizers on its Jobs, Tenants and ResourceSlices: ${messageOf(error)}`,
        );
      }
    }),
  );
}
