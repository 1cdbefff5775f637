// Delivery through Slipway beside direct applies of the same objects, in one run on one sandbox.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { distributions } from '../../src/api/distribution.ts';
import { interruption } from '../../src/cli/interruption.ts';
import { table } from '../../src/cli/output.ts';
import { namespaces } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { SandboxFolder } from '../../src/sandbox/folder.ts';
import { sandboxDown, sandboxUp } from '../../src/sandbox/sandbox.ts';
import { waitFor } from '../../src/wait.ts';

const MEMBERS = 5;
const OBJECTS = 200;
const WARM_UP_OBJECTS = 50;
const ROUNDS = 3;
const EDITS = 41;
const WRITERS = 8;
const TARGETS = { bulk: 8, edit: 6 };

const configMaps = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

const folder = new SandboxFolder(mkdtempSync(join(tmpdir(), 'slipway-bench-')));
const stop = new AbortController();
const signal = AbortSignal.any([stop.signal, interruption()]);
try {
  await sandboxUp(folder, { members: MEMBERS, clouds: [], signal });
  await measure(
    folder.client('hub').until(signal),
    folder.info.members.map((name) => folder.client(name).until(signal)),
  );
} finally {
  stop.abort();
  await sandboxDown(folder);
  rmSync(folder.root, { recursive: true, force: true });
}

async function measure(hub, members) {
  const arrivals = watchArrivals(members);
  const configMap = (name, revision) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name },
    data: { revision, filler: 'x'.repeat(1024) },
  });
  const ways = {
    direct: (namespace, name, revision) =>
      Promise.all(
        members.map((member) =>
          member.apply(configMaps, { ...configMap(name, revision), metadata: { namespace, name } }),
        ),
      ),
    slipway: (namespace, name, revision) =>
      hub.apply(distributions, {
        metadata: { namespace, name },
        spec: { resource: configMap(name, revision), targets: { all: true } },
      }),
  };

  /** From the first write until a watch on every member has shown every object. */
  async function timed(way, namespace, names, revision) {
    const startedAt = performance.now();
    const [finishedAt] = await Promise.all([
      arrivals.of(namespace, names, revision),
      pLimit(WRITERS).map(names, (name) => ways[way](namespace, name, revision)),
    ]);
    return finishedAt - startedAt;
  }

  /** Slipway's status writes come after the arrivals, and must not slow the next measurement. */
  const settled = (namespace) =>
    waitFor(
      async () =>
        (await hub.list(distributions, { namespace })).every(
          ({ metadata, status }) =>
            status?.phase === 'Ready' && status.observedGeneration === metadata.generation,
        ),
      {
        timeoutMs: 120_000,
        signal,
        onTimeout: () => new Error('the Distributions did not settle'),
      },
    );

  async function bulk(way, label, count) {
    const namespace = `${way}-${label}`;
    await Promise.all(
      [hub, ...members].map((cluster) =>
        cluster.create(namespaces, { metadata: { name: namespace } }),
      ),
    );
    await sleep(1000);
    const ms = await timed(
      way,
      namespace,
      Array.from({ length: count }, (_, index) => `object-${index}`),
      '0',
    );
    await settled(namespace);
    return ms;
  }

  const times = { bulk: { direct: [], slipway: [] }, edit: { direct: [], slipway: [] } };
  for (const way of Object.keys(ways)) await bulk(way, 'warm-up', WARM_UP_OBJECTS);
  for (let round = 1; round <= ROUNDS; round++) {
    for (const way of Object.keys(ways)) times.bulk[way].push(await bulk(way, round, OBJECTS));
  }
  for (let edit = 1; edit <= EDITS; edit++) {
    for (const way of Object.keys(ways)) {
      await sleep(200);
      times.edit[way].push(await timed(way, `${way}-1`, ['object-0'], String(edit)));
    }
  }

  const labels = {
    bulk: `${OBJECTS} objects (median of ${ROUNDS})`,
    edit: `one edit (median of ${EDITS})`,
  };
  const rows = Object.entries(times).map(([test, { direct, slipway }]) => {
    const ratio = median(slipway) / median(direct);
    if (ratio > TARGETS[test]) process.exitCode = 1;
    const range = (values) =>
      `${median(values).toFixed(0)} ms (${Math.min(...values).toFixed(0)}-${Math.max(...values).toFixed(0)})`;
    return [
      labels[test],
      range(direct),
      range(slipway),
      ratio.toFixed(1),
      `${TARGETS[test]} ${ratio > TARGETS[test] ? 'missed' : 'met'}`,
    ];
  });
  console.log(
    `A 1 KB ConfigMap to ${MEMBERS} members, on ${availableParallelism()} cores (${cpus()[0]?.model})\n`,
  );
  console.log(table([['', 'DIRECT', 'SLIPWAY', 'RATIO', 'TARGET'], ...rows]));
}

function watchArrivals(members) {
  let onArrival = () => {};
  for (const [index, member] of members.entries()) {
    listWatch(member, configMaps, {
      signal,
      onChange: (_before, after) =>
        after &&
        onArrival(
          `${index}/${after.metadata.namespace}/${after.metadata.name}/${after.data?.revision}`,
        ),
    });
  }
  return {
    of(namespace, names, revision) {
      const awaited = new Set(
        members.flatMap((_, index) =>
          names.map((name) => `${index}/${namespace}/${name}/${revision}`),
        ),
      );
      const deadline = AbortSignal.any([signal, AbortSignal.timeout(300_000)]);
      return new Promise((resolve, reject) => {
        deadline.addEventListener('abort', () =>
          reject(new Error(`${awaited.size} copies did not arrive`)),
        );
        onArrival = (key) =>
          awaited.delete(key) && awaited.size === 0 && resolve(performance.now());
      });
    },
  };
}
