// How the benchmark runs the worker and the watcher, and reads what processes use.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Processes } from '../../src/sandbox/processes/processes.ts';
import { revive } from '../../src/sandbox/services.ts';
import { projectPath } from '../support/programs.ts';

export const SLIPWAY_PROCESSES = ['worker', 'watcher'];

/** Restarts the worker and the watcher. `changeArgs` may give them other arguments for Node, and `moreEnv` more variables. */
export async function restartSlipway(folder, changeArgs = (args) => args, moreEnv = {}) {
  await Promise.all(
    SLIPWAY_PROCESSES.map(async (name) => {
      const file = `state/processes/${name}.json`;
      const launch = JSON.parse(folder.read(file));
      await new Processes(folder).kill(name);
      const env = { ...launch.env, ...moreEnv };
      folder.write(file, JSON.stringify({ ...launch, env, args: changeArgs(launch.args) }));
      await revive(folder, name);
    }),
  );
}

function allocatorSettingsOfChart() {
  const template = readFileSync(projectPath('deploy/chart/templates/slipway.yaml'), 'utf8');
  const settings = template.matchAll(/name: (MALLOC_\w+), value: "(\d+)"/g);
  return Object.fromEntries(settings.map(([, name, value]) => [name, value]));
}

let isBuilt = false;

/** Restarts the worker and the watcher as the chart runs them: from the built package, with its settings and the default intervals. */
export async function runAsInstalled(folder) {
  if (!isBuilt) execFileSync(process.execPath, [projectPath('bin/build.ts')], { stdio: 'inherit' });
  isBuilt = true;
  const installedArgs = ([, ...args]) => [
    projectPath('dist/bin/slipway.js'),
    ...args.filter((arg) => !/^--(probe|offline|resync|inventory)-/.test(arg)),
  ];
  await restartSlipway(folder, installedArgs, allocatorSettingsOfChart());
}

/** The memory and CPU time of the worker and the watcher together, or of those in `names`. */
export async function usage(folder, names = SLIPWAY_PROCESSES) {
  const pages = await Promise.all(
    names.map(async (name) => (await fetch(`${folder.info.endpoints[name]}/metrics`)).text()),
  );
  const sum = (metric) =>
    pages.reduce((total, page) => total + Number(page.match(`\\n${metric} (.*)`)[1]), 0);
  return {
    megabytes: sum('process_resident_memory_bytes') / 1e6,
    cpuMs: sum('process_cpu_seconds_total') * 1000,
    at: performance.now(),
  };
}

export const percentOfCore = (before, after) =>
  (100 * (after.cpuMs - before.cpuMs)) / (after.at - before.at);

const ps = (column, pid) =>
  execFileSync('ps', ['-o', `${column}=`, '-p', String(pid)], { encoding: 'utf8' });

/** Unlike `usage`, this does not wait for the process to answer, and so also sees it while it is busy. */
export const residentMegabytes = (pid) => (Number(ps('rss', pid)) * 1024) / 1e6;

/** CPU time by process, with all members counted as one. `ps` counts in whole seconds. */
export function cpuSeconds(folder) {
  const spent = { benchmark: (process.cpuUsage().user + process.cpuUsage().system) / 1e6 };
  for (const [name, pid] of Object.entries(new Processes(folder).pids)) {
    const group = name.replace(/-controllers$/, '').replace(/-\d+$/, 's');
    const parts = ps('time', pid).split(':');
    spent[group] = (spent[group] ?? 0) + parts.reduce((sum, part) => sum * 60 + Number(part), 0);
  }
  return spent;
}
