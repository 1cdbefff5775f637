// What a large fleet costs. The hub, Temporal, the worker and the watcher are real, and the members are stand-ins.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { MEMBERS_AT_ONCE } from '../../activities/delivery/sync/limits.ts';
import { clusters } from '../../src/api/cluster.ts';
import { distributions } from '../../src/api/distribution.ts';
import { table } from '../../src/cli/terminal/output.ts';
import { configMaps, namespaces } from '../../src/kube/builtin.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { figureRow, median, range, settingList } from './figures.ts';
import { cpuSeconds, percentOfCore, runAsInstalled, usage } from './processes.ts';
import { allowProfiles, profiled } from './profiles.ts';
import { LATENCY_MS, startStandIns } from './stand-ins/stand-ins.ts';
import { configMap, distributionOf } from './stopwatch.ts';
import { isSettled, untilAll, untilNoRunIsOpen } from './until.ts';

const DISTRIBUTIONS = Number(process.env.BENCH_DISTRIBUTIONS ?? 20);
/** How long the processes rest, so that their heaps are collected, and then how long they are measured. */
const IDLE_MS = Number(process.env.BENCH_IDLE_SECONDS ?? 60) * 1000;
const EDITS = 5;
/** Long enough for a signal that is on its way to start its run. */
const AFTERMATH_MS = 1000;
const TEAM = 'team';
const EDITED = { namespace: TEAM, name: 'object-0' };

const MEASURES = { edit: measureEdit, idle: measureIdle, drift: measureDrift, flap: measureFlap };

export async function measureFleet(size, folder, signal) {
  const chosen = settingList('BENCH_MEASURES', Object.keys(MEASURES));
  const unknown = chosen.find((name) => !Object.hasOwn(MEASURES, name));
  if (unknown) {
    throw new Error(`there is no measure "${unknown}"; give ${Object.keys(MEASURES).join(' or ')}`);
  }
  await runAsInstalled(folder);
  await allowProfiles(folder);
  const fleet = {
    folder,
    signal,
    hub: folder.client('hub').until(signal),
    names: Array.from({ length: size }, (_, index) => `member-${index + 1}`),
    standIns: await startStandIns(signal),
  };
  const rows = [];
  const steps = [['join', join], ['deliver', deliver], ...chosen.map((n) => [n, MEASURES[n]])];
  try {
    for (const [name, step] of steps) {
      rows.push(...(await profiled(folder, `fleet-${size}-${name}`, () => step(fleet))));
    }
  } finally {
    const title = `${size} STAND-INS THAT ANSWER AFTER ${LATENCY_MS} MS`;
    console.log(`${table([[title, 'FIGURE', 'TARGET'], ...rows])}\n`);
  }
}

async function secondsFor(work) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

async function untilQuiet({ folder, hub, signal }) {
  await sleep(AFTERMATH_MS, undefined, { signal });
  await untilAll(hub, distributions, isSettled, signal);
  await untilNoRunIsOpen(folder, signal);
}

async function join({ hub, names, standIns }) {
  return [
    figureRow('seconds until all have joined', await secondsFor(() => standIns.join(hub, names))),
  ];
}

async function deliver(fleet) {
  const { hub, signal } = fleet;
  await hub.create(namespaces, { metadata: { name: TEAM } });
  await untilQuiet(fleet);
  const seconds = await secondsFor(async () => {
    for (let index = 0; index < DISTRIBUTIONS; index++) {
      await hub.apply(distributions, distributionOf(TEAM, `object-${index}`, '0'));
    }
    await untilAll(hub, distributions, isSettled, signal);
  });
  await untilQuiet(fleet);
  return [figureRow(`seconds until ${DISTRIBUTIONS} new Distributions have settled`, seconds)];
}

async function measureEdit(fleet) {
  const { hub, names, standIns, signal } = fleet;
  const members = names.map((name) => KubeClient.to(standIns.endpointOf(name)).until(signal));
  const onAll = (work) => pLimit(MEMBERS_AT_ONCE).map(members, work);
  await onAll((member) => member.create(namespaces, { metadata: { name: 'direct' } }));
  const direct = { namespace: 'direct', name: EDITED.name };
  async function timed(key, revision, write) {
    const stored = standIns.call('untilStored', names, key, revision);
    const seconds = await secondsFor(() => Promise.all([stored, write()]));
    await untilQuiet(fleet);
    return seconds * 1000;
  }

  const times = { direct: [], slipway: [] };
  let requests = 0;
  for (let edit = 1; edit <= EDITS; edit++) {
    const revision = String(edit);
    const object = { ...configMap(direct.name, revision), metadata: direct };
    const edited = distributionOf(TEAM, EDITED.name, revision);
    times.direct.push(
      await timed(direct, revision, () => onAll((member) => member.apply(configMaps, object))),
    );
    requests += await countRequests(standIns, names, async () =>
      times.slipway.push(await timed(EDITED, revision, () => hub.apply(distributions, edited))),
    );
  }
  for (const member of members) member.close();
  // In a smaller fleet, the time that the hub and Temporal take outweighs that of the applies.
  const target = names.length >= 1000 ? 3 : undefined;
  return [
    [`one edit, direct, ${MEMBERS_AT_ONCE} at once`, range(times.direct)],
    ['one edit, through Slipway', range(times.slipway)],
    figureRow('their ratio', median(times.slipway) / median(times.direct), target),
    figureRow('requests to each member for one edit', requests / EDITS / names.length),
  ];
}

async function measureIdle({ folder, signal }) {
  const read = async () => ({
    both: await usage(folder),
    watcher: await usage(folder, ['watcher']),
    hub: { cpuMs: cpuSeconds(folder).hub * 1000, at: performance.now() },
  });
  await sleep(IDLE_MS, undefined, { signal });
  const before = await read();
  await sleep(IDLE_MS, undefined, { signal });
  const after = await read();
  return [
    figureRow('MB in worker and watcher, idle', after.both.megabytes, 1000),
    figureRow('  of which the watcher', after.watcher.megabytes),
    figureRow('% of a core in worker and watcher', percentOfCore(before.both, after.both), 25),
    figureRow('  of which the watcher', percentOfCore(before.watcher, after.watcher)),
    figureRow('% of a core in the hub', percentOfCore(before.hub, after.hub)),
  ];
}

async function measureDrift(fleet) {
  const { hub, standIns } = fleet;
  const [drifting, ...others] = fleet.names;
  const { revision } = (await hub.get(distributions, EDITED)).spec.resource.data;
  let seconds;
  const requests = await countRequests(standIns, others, async () => {
    const repaired = standIns.call('untilStored', [drifting], EDITED, revision);
    seconds = await secondsFor(() =>
      Promise.all([repaired, standIns.call('editByHand', drifting, EDITED)]),
    );
    await untilQuiet(fleet);
  });
  return [
    figureRow('ms to repair one drift', seconds * 1000),
    figureRow('requests to other members for one drift', requests, 0),
  ];
}

async function measureFlap(fleet) {
  const { hub, standIns, signal } = fleet;
  const [flapping, ...others] = fleet.names;
  const only = { fieldSelector: `metadata.name=${flapping}` };
  const untilState = (state) =>
    untilAll(hub, clusters, ({ status }) => status.state === state, signal, only);
  const requests = await countRequests(standIns, others, async () => {
    await standIns.call('setDown', flapping, true);
    await untilState('Offline');
    await untilAll(hub, distributions, ({ status }) => mentions(status, 'Offline'), signal);
    await standIns.call('setDown', flapping, false);
    await untilState('Approved');
    await untilAll(hub, distributions, ({ status }) => !mentions(status, 'Offline'), signal);
    await untilQuiet(fleet);
  });
  return [figureRow('requests to other members for one flap', requests, 0)];
}

const mentions = (status, text) => JSON.stringify(status.copies).includes(text);

/** The requests that the members in `names` get while `work` runs, apart from the monitors' own. */
async function countRequests(standIns, names, work) {
  const before = await standIns.call('countRequests');
  await work();
  const after = await standIns.call('countRequests');
  return names.reduce((total, name) => total + after[name] - before[name], 0);
}
