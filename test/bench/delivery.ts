// Delivery through Slipway beside direct applies of the same objects, in one run on one sandbox.
import { availableParallelism, cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { distributions } from '../../src/api/distribution.ts';
import { table } from '../../src/cli/output.ts';
import { namespaces } from '../../src/kube/builtin.ts';
import { listWatch } from '../../src/kube/list-watch.ts';
import { waitFor } from '../../src/wait.ts';
import { median, range } from './figures.ts';

const OBJECTS = 200;
const WARM_UP_OBJECTS = 50;
const ROUNDS = 3;
const EDITS = 41;
const REPAIRS = 21;
const REPAIR_TARGET_MS = 1000;
const WRITERS = 8;
const TARGETS = { bulk: 8, edit: 6 };

const configMaps = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps', namespaced: true };

export async function measureDelivery(hub, members, signal) {
  const arrivals = watchArrivals(members, signal);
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

  /** From a person's write in one member until its watch shows the object as it was. */
  async function repair(spoil, first) {
    const took = [];
    for (let index = 0; index < REPAIRS; index++) {
      await sleep(200);
      const key = { namespace: 'slipway-2', name: `object-${first + index}` };
      const startedAt = performance.now();
      const [finishedAt] = await Promise.all([
        arrivals.of(key.namespace, [key.name], '0', [0]),
        spoil(members[0], key),
      ]);
      took.push(finishedAt - startedAt);
    }
    return took;
  }
  const repairs = {
    'a hand edit': await repair(
      (member, key) => member.patch(configMaps, key, { data: { revision: 'edited' } }),
      0,
    ),
    'a deletion': await repair((member, key) => member.delete(configMaps, key), REPAIRS),
  };

  const labels = {
    bulk: `${OBJECTS} objects (median of ${ROUNDS})`,
    edit: `one edit (median of ${EDITS})`,
  };
  const rows = Object.entries(times).map(([test, { direct, slipway }]) => {
    const ratio = median(slipway) / median(direct);
    if (ratio > TARGETS[test]) process.exitCode = 1;

    return [
      labels[test],
      range(direct),
      range(slipway),
      ratio.toFixed(1),
      `${TARGETS[test]} ${ratio > TARGETS[test] ? 'missed' : 'met'}`,
    ];
  });
  for (const [what, took] of Object.entries(repairs)) {
    const isMet = median(took) <= REPAIR_TARGET_MS;
    if (!isMet) process.exitCode = 1;
    const ratio = median(took) / median(times.edit.direct);
    rows.push([
      `repair of ${what} (median of ${REPAIRS})`,
      undefined,
      range(took),
      ratio.toFixed(1),
      `${REPAIR_TARGET_MS} ms ${isMet ? 'met' : 'missed'}`,
    ]);
  }
  console.log(
    `A 1 KB ConfigMap to ${members.length} members, on ${availableParallelism()} cores (${cpus()[0]?.model})\n`,
  );
  console.log(table([['', 'DIRECT', 'SLIPWAY', 'RATIO', 'TARGET'], ...rows]));
}

function watchArrivals(members, signal) {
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
    of(namespace, names, revision, onMembers = [...members.keys()]) {
      const awaited = new Set(
        onMembers.flatMap((index) =>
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
