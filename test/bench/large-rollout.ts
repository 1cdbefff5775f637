// What a rollout over a large fleet costs Temporal and the hub. Both are real, and so are the workflow
// and its activities. The clusters are made up: each is a map in this process.
import { NativeConnection, Worker } from '@temporalio/worker';
import pLimit from 'p-limit';
import { createDependencies } from '../../activities/dependencies.ts';
import { createActivities } from '../../activities/index.ts';
import { clusters } from '../../src/api/cluster.ts';
import { distributions } from '../../src/api/distribution.ts';
import { waitFor } from '../../src/common/wait.ts';
import { deployments } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { Processes } from '../../src/sandbox/processes/processes.ts';
import { connect } from '../../temporal/connection.ts';
import { queuesOf, workflowIdOf } from '../../temporal/contract.ts';
import { wake } from '../../temporal/signals.ts';
import { bundleWorkflows } from '../../workers/bundle.ts';
import { reportOnRuns } from './run-sizes.ts';

const CLUSTERS = 1000;
const MOST_SECONDS_TO_COME_UP = 5;
const BUILD = 'benchmark';
const queues = queuesOf(BUILD);
const SUBJECT = { kind: 'Distribution', namespace: 'slipway-system', name: 'web' };
const STAGES = [
  { name: 'canary', clusters: { regions: ['region-0'] }, maxConcurrent: 2, soakSeconds: 1 },
  {
    name: 'early',
    clusters: { regions: ['region-1', 'region-2', 'region-3', 'region-4'] },
    maxConcurrent: '25%',
    soakSeconds: 1,
  },
  { name: 'fleet', maxConcurrent: '10%' },
];
/** The last cluster to be updated, so that the bad release has to be taken back from all of them. */
const FAILING_CLUSTER = 'production-cluster-999';

export async function measureLargeRollout(folder, signal) {
  const hub = folder.client('hub').until(signal);
  const { address } = folder.info.temporal;
  const temporal = connect({ address, namespace: 'default' }, BUILD);
  // The watcher would probe the made-up clusters, and find them offline.
  for (const name of ['watcher', 'worker']) await new Processes(folder).kill(name);
  const members = await createFakeFleet(hub, (name) => wake(temporal, SUBJECT, [name]));

  const connection = await NativeConnection.connect({ address });
  const dependencies = { ...createDependencies(hub, [SUBJECT.namespace]), members };
  const activities = createActivities(dependencies);
  const worker = await Worker.create({
    connection,
    activities: activities.local,
    taskQueue: queues.lifecycles,
    workflowBundle: await bundleWorkflows(),
  });
  const memberWorker = await Worker.create({
    connection,
    activities: activities.members,
    taskQueue: queues.members,
  });

  let statusBytes = 0;
  const watch = listWatch(hub, distributions, {
    signal,
    onChange: (_before, after) =>
      (statusBytes = Math.max(statusBytes, Buffer.byteLength(JSON.stringify(after?.status ?? {})))),
  });
  async function release(image, outcome) {
    const resource = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      spec: { template: { spec: { containers: [{ image }] } } },
    };
    const { namespace, name } = SUBJECT;
    const { metadata } = await hub.apply(distributions, {
      metadata: { namespace, name },
      spec: { resource, targets: { all: true }, rollout: { stages: STAGES } },
    });
    await wake(temporal, SUBJECT);
    const status = () => watch.objects.get(`${namespace}/${name}`)?.status;
    await waitFor(
      () => status()?.observedGeneration === metadata.generation && status().reason === outcome,
      {
        timeoutMs: 600_000,
        signal,
        onTimeout: () => new Error(`the release of ${image} did not end: ${status()?.message}`),
      },
    );
    const others = members.images().filter((each) => each !== 'web:1');
    if (others.length > 0) {
      throw new Error(`${others.length} clusters are not on web:1 after the release of ${image}`);
    }
  }
  async function releaseBoth() {
    await release('web:1', 'Delivered');
    await release('web:2', 'RolledBack');
  }
  await worker.runUntil(memberWorker.runUntil(releaseBoth));
  dependencies.fleet.close();
  await connection.close();

  const title = `A release over ${CLUSTERS} made-up clusters, and one that is rolled back from all of them`;
  await reportOnRuns(temporal, workflowIdOf(SUBJECT), title, statusBytes);
  await temporal.connection.close();
}

/** Stands in for the members' clients, and tells `onChange` what the monitor would see. */
async function createFakeFleet(hub, onChange) {
  const deployed = new Map();
  const names = Array.from(
    { length: CLUSTERS },
    (_, index) => `production-cluster-${String(index).padStart(3, '0')}`,
  );
  await pLimit(8).map(names, async (name, index) => {
    await hub.create(clusters, {
      metadata: { name },
      spec: { region: `region-${Math.floor(index / 10)}` },
    });
    const status = { state: 'Approved', lastKeepAliveTime: '2026-01-01T00:00:00Z' };
    await hub.patch(clusters, { name }, { status }, 'status');
  });
  const imageOf = (live) => live?.spec.template.spec.containers[0].image;

  function apply(name, object) {
    if (imageOf(deployed.get(name)) === imageOf(object)) return deployed.get(name);
    const generation = (deployed.get(name)?.metadata.generation ?? 0) + 1;
    const live = {
      ...object,
      metadata: { ...object.metadata, generation, resourceVersion: String(generation + 1) },
    };
    deployed.set(name, live);
    const fails = name === FAILING_CLUSTER && imageOf(live) === 'web:2';
    const conditions = fails ? [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded' }] : [];
    setTimeout(
      () => {
        live.status = {
          observedGeneration: generation,
          replicas: 1,
          updatedReplicas: 1,
          availableReplicas: 1,
          conditions,
        };
        void onChange(name);
      },
      (names.indexOf(name) * 977) % (MOST_SECONDS_TO_COME_UP * 1000),
    );
    return live;
  }
  return {
    images: () => names.map((name) => imageOf(deployed.get(name))),
    async connect({ metadata: { name } }) {
      const client = {
        endpoint: { server: name },
        until: () => client,
        discover: async () => deployments,
        getIfServed: async () => deployed.get(name),
        // The lists of Pods and Events, which would explain a failure.
        send: async () => ({ items: [] }),
        apply: async (_resource, object) => apply(name, object),
      };
      return client;
    },
  };
}
