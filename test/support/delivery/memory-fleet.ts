// The real delivery activities on a hub and members in memory. A test decides when each pass runs.
import { asyncLocalStorage } from '@temporalio/activity';
import { syncActivities } from '../../../activities/delivery/sync/sync-members.ts';
import { createDependencies } from '../../../activities/dependencies.ts';
import { writeReport } from '../../../activities/runtime/report.ts';
import { clusters } from '../../../src/api/cluster.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { distributionLifecycle } from '../../../src/delivery/lifecycles/distribution/lifecycle.ts';
import { summarizeDelivery } from '../../../src/delivery/status/summary.ts';
import { observe } from '../../../src/runtime/observation.ts';
import { MemoryServer } from '../kube/memory-server.ts';

export const ADMIN = 'slipway-system';

const ignore = () => {};
const CONTEXT = {
  log: { info: ignore, debug: ignore, warn: ignore },
  cancellationSignal: new AbortController().signal,
};

export const to = (...names) => ({ includedClusters: { list: names.map((name) => ({ name })) } });
export const listOf = (...items) => ({ apiVersion: 'v1', kind: 'List', items });

/** What a member holds, apart from what Slipway makes there in order to confine a team. */
export const objectsOn = ({ objects }) =>
  [...objects.values()].filter(
    ({ metadata: { name, annotations = {} } }) =>
      name !== 'slipway-team' &&
      ('slipway.dev/owner' in annotations || !('slipway.dev/made-for' in annotations)),
  );

/** Distributions are named `namespace/name`. */
export async function memoryFleet(names = ['a', 'b']) {
  const hub = new MemoryServer('hub');
  const members = Object.fromEntries(names.map((name) => [name, new MemoryServer(name)]));
  const dependencies = {
    ...createDependencies(hub.client, [ADMIN]),
    fleet: { recent: () => hub.client.list(clusters) },
    members: { connect: async ({ metadata }) => members[metadata.name].client },
  };
  let activities = syncActivities(dependencies);
  const keyOf = (id) => ({ namespace: id.split('/')[0], name: id.split('/')[1] });
  const read = (id) => hub.objects.get(`distributions/${id}`);

  /** Runs `work` as an activity of a pass that begins now. */
  const inPass = (id, work) =>
    asyncLocalStorage.run(CONTEXT, async () => {
      const { requestDigest, inputsDigest, deleting } = await fleet.observed(id);
      return work({ kind: 'Distribution', ...keyOf(id), requestDigest, inputsDigest }, deleting);
    });

  const fleet = {
    hub,
    members,
    dependencies,
    read,
    setCluster: (name, { state = 'Approved', labels, ...spec } = {}) =>
      hub.client.apply(clusters, {
        metadata: { name, labels },
        spec: { allowedNamespaces: ['*'], allowedKinds: ['Widget.example.com'], ...spec },
        status: { state, lastKeepAliveTime: '2026-01-01T00:00:00Z' },
      }),
    unregister: (name) => hub.client.delete(clusters, { name }),
    edit: (id, spec) =>
      hub.client.apply(distributions, {
        ...read(id),
        metadata: { ...read(id)?.metadata, ...keyOf(id) },
        spec: { deploy: true, deletionTimeoutSeconds: 300, ...spec },
      }),
    annotate: (id, annotations) =>
      hub.client.patch(distributions, keyOf(id), { metadata: { annotations } }),
    remove: (id) =>
      hub.client.patch(distributions, keyOf(id), {
        metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' },
      }),
    observed: (id) => observe(distributionLifecycle, read(id), hub.client),

    /**
     * One pass, as the workflow makes it. `changed` names the members that the copy monitor has signalled,
     * and without it every member is checked. Returns the status, unless the Distribution is then gone.
     */
    pass: (id, changed) =>
      inPass(id, async (precondition, deleting) => {
        const results = await activities.tryAllMembers(precondition, undefined, changed);
        if (deleting && Object.values(results).every(({ isClean }) => isClean)) {
          hub.objects.delete(`distributions/${id}`);
          return undefined;
        }
        await writeReport(
          hub.client,
          distributionLifecycle,
          precondition,
          summarizeDelivery(results, precondition.namespace, Date.now()),
          dependencies.lastSeen.take(precondition),
        );
        return read(id).status;
      }),
    /** The first try of a pass that is then cut short, and so reports nothing. */
    sync: (id, changed) =>
      inPass(id, (precondition) => activities.tryAllMembers(precondition, undefined, changed)),
    retry: (id, cluster, ...reported) =>
      inPass(id, (precondition) => activities.retryMember(precondition, cluster, ...reported)),
    /** Forgets what the worker remembers of the members' objects. */
    restartWorker: () => {
      dependencies.lastWritten.clear();
      activities = syncActivities(dependencies);
    },
    deliver: (id, spec) => fleet.edit(id, spec).then(() => fleet.pass(id, [])),
    /** The messages of the Events with this reason, and with this type if one is given. */
    events: (reason, type) =>
      hub
        .all('events')
        .filter((event) => event.reason === reason && (!type || event.type === type))
        .map(({ message }) => message),
  };
  for (const name of names) await fleet.setCluster(name);
  return fleet;
}
