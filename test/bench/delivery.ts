// Delivery through Slipway beside direct applies of the same objects, in one run on one sandbox.
import { availableParallelism, cpus } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '../../src/cli/terminal/output.ts';
import { configMaps } from '../../src/kube/builtin.ts';
import { median, range, settingList } from './figures.ts';
import { measureFlood } from './flood.ts';
import { allowProfiles, profiled } from './profiles.ts';
import { stopwatchOn } from './stopwatch.ts';

const OBJECTS = 200;
const WARM_UP_OBJECTS = 50;
const ROUNDS = 3;
const EDITS = 41;
const REPAIRS = 21;
const REPAIR_TARGET_MS = 1000;
const WAYS = ['direct', 'slipway'];
const TARGETS = { bulk: 5, edit: 3.5 };

export async function measureDelivery(folder, signal) {
  await allowProfiles(folder);
  const stopwatch = stopwatchOn(folder, signal);
  for (const way of WAYS) await stopwatch.bulk(way, 'warm-up', WARM_UP_OBJECTS);
  const chosen = settingList('BENCH_DELIVERY', ['quiet', 'flood']);
  if (chosen.includes('quiet')) await measureQuiet(folder, stopwatch);
  if (chosen.includes('flood')) await measureFlood(folder, stopwatch);
}

async function measureQuiet(folder, { members, arrivals, timed, bulk }) {
  const times = { bulk: { direct: [], slipway: [] }, edit: { direct: [], slipway: [] } };
  await profiled(folder, 'delivery-bulk', async () => {
    for (let round = 1; round <= ROUNDS; round++) {
      for (const way of WAYS) times.bulk[way].push(await bulk(way, round, OBJECTS));
    }
  });
  let revision = 0;
  async function edit(way) {
    await sleep(200);
    return timed(way, `${way}-1`, ['object-0'], String(++revision));
  }
  await profiled(folder, 'delivery-edit', async () => {
    for (let count = 0; count < EDITS; count++) {
      for (const way of WAYS) times.edit[way].push(await edit(way));
    }
  });

  /** From a person's write in one member until its watch shows the object as it was. */
  async function repair(tamper, first) {
    const took = [];
    for (let index = 0; index < REPAIRS; index++) {
      await sleep(200);
      const key = { namespace: 'slipway-2', name: `object-${first + index}` };
      const startedAt = performance.now();
      const [finishedAt] = await Promise.all([
        arrivals.of(key.namespace, [key.name], '0', [0]),
        tamper(members[0], key),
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
