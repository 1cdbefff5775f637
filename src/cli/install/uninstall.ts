import { setTimeout as sleep } from 'node:timers/promises';
import { removeRunFinalizer } from '../../../activities/delivery/objects/run-finalizer.ts';
import { lifecycles } from '../../../activities/lifecycle-registry.ts';
import { MEMBER_KINDS } from '../../../temporal/contract.ts';
import { clusters, stateOf } from '../../api/cluster.ts';
import type { Kind } from '../../api/kind.ts';
import { crdNameOf } from '../../api/kinds.ts';
import { labels, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { isUnderway } from '../../api/status.ts';
import { messageOf } from '../../common/failures.ts';
import { countOf, formatList } from '../../common/text.ts';
import { BUILD_RECORD } from '../../install/build-record.ts';
import { fetchCrdOwner, fetchKindOwnership } from '../../install/installed-crds.ts';
import { policies } from '../../install/policies.ts';
import { clusterApiBinding, roles } from '../../install/roles.ts';
import { configMaps, crds, namespaced } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { ignoring, retryOnConflict } from '../../kube/errors.ts';
import { keyText, type Manifest } from '../../kube/objects.ts';
import { endpointOf } from '../../members/access/member-clients.ts';
import { runsLiqo } from '../../peering/peers/site.ts';
import { hasFinalizer, type Lifecycle } from '../../runtime/lifecycle.ts';
import { lastReportOf } from '../../runtime/status.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { complain, say } from '../terminal/output.ts';

const jobs = namespaced('batch/v1', 'Job');
/** For the hub's authorizer to forget the bindings, and then for a Slipway that has other rights to show itself. */
const SETTLE_MS = 2000;
const MEMBER_DEADLINE_MS = 30_000;
const OWNS_MACHINES = ['ProvisionedCluster', 'HarvesterCluster', 'HarvesterMachine'];

export async function uninstall(
  options: HubOptions & { deleteCrds?: boolean; force?: boolean },
): Promise<void> {
  const { hub } = openHub(options);
  const { ours } = await fetchKindOwnership(hub);
  const installed: Kind[] = [];
  for (const kind of ours) if (await fetchCrdOwner(hub, kind)) installed.push(kind);
  const held = Object.values(lifecycles).filter(({ kind }) => installed.includes(kind));
  if (!options.force) await refuseWhileBusy(hub, held, options.deleteCrds);

  // Without the record, every worker and watcher stands down.
  await hub.delete(configMaps, BUILD_RECORD);
  // Rights go next, so that a worker that is still running can neither put a finalizer back nor act on a deletion.
  await deleteAll(
    hub,
    [...roles(), clusterApiBinding].filter(({ kind }) => kind !== 'Namespace'),
  );
  await sleep(SETTLE_MS);
  if (installed.includes(clusters)) await releaseMembers(hub);
  const released = await release(hub, held);
  await sleep(SETTLE_MS);
  if ((await release(hub, held)) > 0) {
    throw new Error(
      'Slipway is still running with rights of its own, and puts its finalizers back; stop it, and uninstall again',
    );
  }
  await deleteAll(hub, policies());
  if (options.deleteCrds) {
    for (const kind of installed) await hub.delete(crds, { name: crdNameOf(kind) });
  }

  say(
    `Released ${countOf(released, 'object')}, and removed Slipway's roles and policies${options.deleteCrds ? ' and its CRDs' : ''}.`,
  );
  say(
    `Every cluster and workload runs on. Namespace ${SYSTEM_NAMESPACE} stays, since it holds their keys.`,
  );
}

async function refuseWhileBusy(
  hub: KubeClient,
  held: Lifecycle[],
  deleteCrds = false,
): Promise<void> {
  for (const lifecycle of held.filter(({ kind }) => OWNS_MACHINES.includes(kind.kind))) {
    const { kind } = lifecycle.kind;
    const objects = (await hub.list(lifecycle.kind)).filter((object) =>
      hasFinalizer(lifecycle, object),
    );
    const named = (some: typeof objects): string =>
      `${kind} ${formatList(some.map(({ metadata }) => keyText(metadata)))}`;
    const busy = objects.filter(
      (object) =>
        object.metadata.deletionTimestamp ?? isUnderway(lastReportOf(lifecycle, object)?.state),
    );
    if (busy.length > 0) {
      throw new Error(
        `${named(busy)} would be left half way; wait until it has settled, or pass --force`,
      );
    }
    if (deleteCrds && kind === 'HarvesterMachine' && objects.length > 0) {
      throw new Error(
        `Cluster API may drain the node of ${named(objects)} once that is gone; leave out --delete-crds, or pass --force`,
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
async function release(server: KubeClient, held: Lifecycle[]): Promise<number> {
  let released = 0;
  for (const lifecycle of held) {
    const objects = (await server.list(lifecycle.kind).catch(ignoring(404))) ?? [];
    for (const { metadata: key } of objects.filter(
      (object) => hasFinalizer(lifecycle, object) && !lifecycle.isIgnored?.(object),
    )) {
      released++;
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
  return released;
}

async function releaseMembers(hub: KubeClient): Promise<void> {
  const members = (await hub.list(clusters)).filter(
    (cluster) => stateOf(cluster) === 'Approved' || stateOf(cluster) === 'Offline',
  );
  await Promise.all(
    members.map(async (cluster) => {
      try {
        const member = KubeClient.to(await endpointOf(hub, cluster)).until(
          AbortSignal.timeout(MEMBER_DEADLINE_MS),
        );
        if (!(await runsLiqo(member))) {
          await release(
            member,
            MEMBER_KINDS.map((kind) => lifecycles[kind]),
          );
        }
        for (const { metadata } of await member.list(jobs, { labelSelector: labels.owner })) {
          await retryOnConflict(async () => {
            const job = await member.get(jobs, metadata);
            if (job) await removeRunFinalizer(member, jobs, job);
          });
        }
      } catch (error) {
        complain(
          `Cluster ${cluster.metadata.name} may keep Slipway's finalizers on Jobs, Tenants and slices: ${messageOf(error)}`,
        );
      }
    }),
  );
}
