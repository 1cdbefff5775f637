// `npm run test:nodes`: fills the cache, then runs vitest in namespaces of its own. The sandbox and
// the nodes are in there with it, so nothing has a route out and the kernel ends them all together.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { SOURCE_PROGRAMS } from '../../src/delivery/sources/program-paths.ts';
import { findPrograms, onPath } from '../../src/toolchain/programs.js';
import { findVcsim } from '../../src/toolchain/vcsim.ts';
import { projectPath } from '../support/programs.ts';
import { recordSkip } from '../support/skips.ts';
import { hasCgroupV1, inNewCgroup, removeCgroup, weighAsProcesses } from './cgroups.ts';
import { buildImages } from './hub/images.ts';
import { findMachineImage, KUBERNETES_VERSIONS } from './image/machine-image.ts';
import { printNodeLogs } from './logs.ts';

const SANDBOX_PROGRAMS = [
  'temporal',
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kubectl',
  ...SOURCE_PROGRAMS,
  'moto_server',
];

function missingRequirement() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'Linux on x86-64';
  if (process.getuid() !== 0) return 'root';
  if (!onPath('apt-get')) return "Debian's packages";
  if (!hasCgroupV1()) return 'cgroup v1';
  return undefined;
}

/** Whether vitest will run this file. The names of files come before any option. */
function isSelected(file) {
  const args = process.argv.slice(2);
  const firstOption = args.findIndex((arg) => arg.startsWith('-'));
  const filters = firstOption < 0 ? args : args.slice(0, firstOption);
  return filters.length === 0 || filters.some((filter) => projectPath(file).includes(filter));
}

async function runIsolated(folder, interruption) {
  const TMPDIR = join(folder, 'tmp');
  mkdirSync(TMPDIR);
  const [command, ...args] = [
    ...inNewCgroup(basename(folder)),
    // So that the run ends even if this process is killed outright.
    ...'setpriv --pdeathsig KILL'.split(' '),
    ...'unshare --net --pid --mount-proc --kill-child'.split(' '),
    // As process 1, the shell reaps the sandbox's detached processes.
    'bash',
    '-c',
    '"$@"; exit',
    'bash',
    'vitest',
    'run',
    `--config=${projectPath('test/nodes/vitest.config.ts')}`,
    ...process.argv.slice(2),
  ];
  // A sandbox and several nodes run in there, and another suite may run beside them.
  weighAsProcesses(basename(folder), 4);
  const env = { ...process.env, TMPDIR, SLIPWAY_NODES_FOLDER: folder };
  const child = spawn(command, args, { env, stdio: ['ignore', 'inherit', 'inherit'] });
  interruption.addEventListener('abort', () => child.kill('SIGKILL'));
  const [status] = await once(child, 'exit');
  return status ?? 1;
}

async function main() {
  const missing = missingRequirement();
  if (missing) {
    recordSkip('The tests on real nodes', `they need ${missing}`);
    return 0;
  }

  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => interruption.abort());
  }
  await findPrograms(SANDBOX_PROGRAMS);
  await findVcsim();
  for (const version of KUBERNETES_VERSIONS) await findMachineImage(version);
  if (interruption.signal.aborted) return 130;

  const folder = mkdtempSync(join(tmpdir(), 'slipway-nodes-'));
  let hasFailed = false;
  try {
    if (isSelected('test/nodes/hub.test.ts')) await buildImages(folder);
    if (interruption.signal.aborted) return 130;
    const status = await runIsolated(folder, interruption.signal);
    if (interruption.signal.aborted) return 130;
    hasFailed = status !== 0;
    return status;
  } finally {
    await removeCgroup(basename(folder));
    if (hasFailed) keepOnlyLogs(folder);
    else rmSync(folder, { recursive: true });
  }
}

function keepOnlyLogs(folder) {
  for (const name of readdirSync(folder).filter((each) => each !== 'logs')) {
    rmSync(join(folder, name), { recursive: true });
  }
  printNodeLogs(join(folder, 'logs/nodes'));
  console.error(`\nThe logs of the sandbox and of the nodes are in ${join(folder, 'logs')}`);
}

process.exitCode = await main();
