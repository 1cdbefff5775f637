// CPU profiles of the worker and the watcher, taken if BENCH_PROFILES names a folder.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { table } from '../../src/cli/terminal/output.ts';
import { Processes } from '../../src/sandbox/processes/processes.ts';
import { restartSlipway, SLIPWAY_PROCESSES } from './processes.ts';

const FOLDER = process.env.BENCH_PROFILES;
const INSPECT = '--inspect=127.0.0.1:0';
const SHOWN_FUNCTIONS = 15;

/** Restarts the worker and the watcher so that `profiled` can reach them. */
export async function allowProfiles(folder) {
  if (FOLDER) await restartSlipway(folder, (args) => [INSPECT, ...args]);
}

/** Runs `work`, and meanwhile profiles the main thread of each process. */
export async function profiled(folder, label, work) {
  if (!FOLDER) return work();
  const stops = await Promise.all(SLIPWAY_PROCESSES.map((name) => startProfile(folder, name)));
  const result = await work();
  const profiles = await Promise.all(stops.map((stop) => stop()));
  mkdirSync(FOLDER, { recursive: true });
  for (const [index, profile] of profiles.entries()) {
    const file = join(FOLDER, `${label}-${SLIPWAY_PROCESSES[index]}.cpuprofile`);
    writeFileSync(file, JSON.stringify(profile));
    console.log(`${table([['OWN MS', file], ...busiestIn(profile)])}\n`);
  }
  return result;
}

async function startProfile(folder, name) {
  const log = new Processes(folder).log(name);
  const socket = new WebSocket(log.match(/ws:\/\/127\.0\.0\.1:\S+/g).at(-1));
  await once(socket, 'open');
  async function call(method) {
    socket.send(JSON.stringify({ id: 1, method }));
    const [{ data }] = await once(socket, 'message');
    return JSON.parse(data).result;
  }
  await call('Profiler.enable');
  await call('Profiler.start');
  return async () => {
    const { profile } = await call('Profiler.stop');
    socket.close();
    return profile;
  };
}

function busiestIn({ nodes, samples, timeDeltas }) {
  const names = new Map(
    nodes.map(({ id, callFrame: { functionName, url, lineNumber } }) => [
      id,
      url ? `${functionName} ${basename(url)}:${lineNumber + 1}` : functionName,
    ]),
  );
  const spent = new Map();
  for (const [index, id] of samples.entries()) {
    spent.set(names.get(id), (spent.get(names.get(id)) ?? 0) + timeDeltas[index] / 1000);
  }
  return [...spent]
    .toSorted(([, a], [, b]) => b - a)
    .slice(0, SHOWN_FUNCTIONS)
    .map(([name, ms]) => [ms.toFixed(0), name]);
}
