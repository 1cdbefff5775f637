// Ten times the objects, and what they cost once they have settled.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { table } from '../../src/cli/terminal/output.ts';
import { waitFor } from '../../src/common/wait.ts';
import { Processes } from '../../src/sandbox/processes/processes.ts';
import { revive } from '../../src/sandbox/services.ts';
import { connect } from '../../temporal/connection.ts';
import { projectPath } from '../support/programs.ts';
import { stopwatchOn } from './stopwatch.ts';

const [FEW, MANY] = [200, 2000];
const PROCESSES = ['worker', 'watcher'];
/** Long enough for the heaps to be collected. */
const REST_MS = 60_000;
/** Two resyncs, and four probes of each member. */
const IDLE_MS = 60_000;

/** Restarts the worker and the watcher as they are installed: from the built package, and with the default intervals. */
async function runAsInstalled(folder) {
  execFileSync(process.execPath, [projectPath('bin/build.ts')], { stdio: 'inherit' });
  for (const name of PROCESSES) {
    const file = `state/processes/${name}.json`;
    const {
      args: [, ...args],
      ...launch
    } = JSON.parse(folder.read(file));
    const kept = args.filter((arg) => !/^--(probe|offline|resync)-/.test(arg));
    await new Processes(folder).kill(name);
    folder.write(
      file,
      JSON.stringify({ ...launch, args: [projectPath('dist/bin/slipway.js'), ...kept] }),
    );
    await revive(folder, name);
  }
}

async function restart(folder, name) {
  await new Processes(folder).kill(name);
  await revive(folder, name);
}

/** The memory and CPU time of the worker and the watcher together. */
async function usage(folder) {
  const pages = await Promise.all(
    PROCESSES.map(async (name) => (await fetch(`${folder.info.endpoints[name]}/metrics`)).text()),
  );
  const sum = (metric) =>
    pages.reduce((total, page) => total + Number(page.match(`\\n${metric} (.*)`)[1]), 0);
  return {
    megabytes: sum('process_resident_memory_bytes') / 1e6,
    cpuMs: sum('process_cpu_seconds_total') * 1000,
    at: performance.now(),
  };
}

/** CPU time by process, with all members counted as one. `ps` counts in seconds, which is fine over thousands of objects. */
function cpuSeconds(folder) {
  const spent = { benchmark: (process.cpuUsage().user + process.cpuUsage().system) / 1e6 };
  for (const [name, pid] of Object.entries(new Processes(folder).pids)) {
    const time = execFileSync('ps', ['-o', 'time=', '-p', String(pid)], { encoding: 'utf8' });
    const group = name.replace(/-controllers$/, '').replace(/-\d+$/, 's');
    spent[group] =
      (spent[group] ?? 0) + time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  }
  return spent;
}

export async function measureScale(folder, signal) {
  const temporal = connect({ address: folder.info.temporal.address, namespace: 'default' });
  const runs = async (query) => (await temporal.workflow.count(query)).count;
  await runAsInstalled(folder);

  const watching = new AbortController();
  const { bulk } = stopwatchOn(folder, AbortSignal.any([signal, watching.signal]));
  await bulk('slipway', 'warm-up', FEW);
  const few = await bulk('slipway', 'few', FEW);
  const cpuBefore = cpuSeconds(folder);
  const many = await bulk('slipway', 'many', MANY);
  const cpuAfter = cpuSeconds(folder);
  watching.abort();

  await waitFor(async () => (await runs("ExecutionStatus = 'Running'")) === 0, {
    timeoutMs: 120_000,
    signal,
    onTimeout: () => new Error('some runs stay open'),
  });
  await sleep(REST_MS, undefined, { signal });
  const [runsAtRest, before] = [await runs(), await usage(folder)];
  await sleep(IDLE_MS, undefined, { signal });
  const [runsWhenIdle, after] = [await runs(), await usage(folder)];
  await Promise.all(PROCESSES.map((name) => restart(folder, name)));
  await sleep(IDLE_MS, undefined, { signal });
  const runsAfterRestart = await runs();
  await temporal.connection.close();

  const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;
  const rows = [
    [`${MANY} objects (${seconds(many)}) to ${FEW} (${seconds(few)})`, many / few, 11],
    ['runs in an idle minute', runsWhenIdle - runsAtRest, 0],
    ['MB in worker and watcher', after.megabytes, 600],
    ['% of a core', (100 * (after.cpuMs - before.cpuMs)) / (after.at - before.at), 5],
    ['runs after a restart of both', runsAfterRestart - runsWhenIdle, 0],
  ].map(([label, figure, target]) => {
    if (figure > target) process.exitCode = 1;
    const outcome = figure > target ? 'missed' : 'met';
    return [label, String(Number(figure.toFixed(1))), `${target} ${outcome}`];
  });
  console.log(table([[`${MANY + 2 * FEW} SETTLED DISTRIBUTIONS`, 'FIGURE', 'TARGET'], ...rows]));
  const costs = Object.entries(cpuAfter).map(([name, spent]) => [
    name,
    (((spent - cpuBefore[name]) * 1000) / MANY).toFixed(0),
  ]);
  console.log(`\n${table([['PROCESS', 'CPU MS FOR EACH OBJECT'], ...costs])}`);
}
