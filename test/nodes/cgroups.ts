// Every cgroup here is a child of this process's own, so the limits of whoever runs the tests hold.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../../src/common/wait.ts';

const ROOT = '/sys/fs/cgroup';
const SHARES_OF_ONE_PROCESS = 1024;

export const hasCgroupV1 = () => existsSync(join(ROOT, 'memory/cgroup.procs'));

/** The folder of the child `name` in each v1 hierarchy. */
function foldersOf(name) {
  const memberships = readFileSync('/proc/self/cgroup', 'utf8').matchAll(/^\d+:([^:]+):(.*)$/gm);
  return [...memberships]
    .map(([, controllers, path]) => join(ROOT, controllers.replace('name=', ''), path))
    .filter((own) => existsSync(own))
    .map((own) => join(own, name));
}

/** Creates the cgroup, and returns the words to put before a command so that it runs there. */
export function inNewCgroup(name) {
  const folders = foldersOf(name);
  for (const folder of folders) {
    mkdirSync(folder);
    // A cpuset starts with no CPU and no memory, and admits no process until it has both.
    for (const file of ['cpuset.cpus', 'cpuset.mems']) {
      const inherited = join(folder, '..', file);
      if (existsSync(inherited)) writeFileSync(join(folder, file), readFileSync(inherited));
    }
  }
  const enter = 'until [ "$1" = -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift; exec "$@"';
  return ['sh', '-ec', enter, 'sh', ...folders, '--'];
}

/** By default a whole cgroup gets as much CPU time as one process beside it. */
export function weighAsProcesses(name, count) {
  for (const folder of foldersOf(name)) {
    const shares = join(folder, 'cpu.shares');
    if (existsSync(shares)) writeFileSync(shares, String(count * SHARES_OF_ONE_PROCESS));
  }
}

/** Waits for its processes, which the caller has killed, to be gone. */
export async function removeCgroup(name) {
  await waitFor(() => foldersOf(name).map(tryToRemove).every(Boolean), {
    timeoutMs: 60_000,
    onTimeout: () => new Error(`cgroup ${name} still has processes`),
  });
}

function tryToRemove(folder) {
  try {
    // runc may have been killed while it had a container frozen, and a frozen process cannot die.
    const freezer = join(folder, 'freezer.state');
    if (existsSync(freezer)) writeFileSync(freezer, 'THAWED');
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (entry.isDirectory()) tryToRemove(join(folder, entry.name));
    }
    rmdirSync(folder);
  } catch (error) {
    if (!['EBUSY', 'ENOENT', 'ENODEV'].includes(error.code)) throw error;
  }
  return !existsSync(folder);
}
