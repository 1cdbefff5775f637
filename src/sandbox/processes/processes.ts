import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { z } from 'zod';
import { waitFor } from '../../common/wait.ts';
import { confiningEnvironment } from '../confinement/settings.ts';
import type { SandboxFolder } from '../folder.ts';

/** How a process was started. Each has such a record in the sandbox's folder. */
const recordSchema = z.object({
  command: z.string(),
  args: z.array(z.string()),
  env: z.record(z.string(), z.string()).optional(),
  cwd: z.string().optional(),
  // The whole process group is signalled, and pid 0 or 1 would then reach other processes.
  pid: z.int().min(2),
  /** Pids are reused, so only the pid and the start time together identify a process. */
  startedAt: z.string().optional(),
});

type ProcessRecord = z.output<typeof recordSchema>;

export type Launch = Omit<ProcessRecord, 'pid' | 'startedAt'>;

const RECORDS = 'state/processes';
/** The user's environment variables that would point a sandbox process at something real. */
const NOT_INHERITED = /^(AWS_|TEMPORAL_|ETCD_|MOTO_|KUBE|SLIPWAY_|(https?|all|grpc)_proxy$)/i;
const START_TIMEOUT_MS = 180_000;

/** A sandbox's processes. They outlive the command that starts them, so they are recorded on disk. */
export class Processes {
  readonly #folder: SandboxFolder;

  constructor(folder: SandboxFolder) {
    this.#folder = folder;
  }

  get names(): string[] {
    const records = this.#folder.path(RECORDS);
    const files = existsSync(records) ? readdirSync(records) : [];
    return files.filter((file) => file.endsWith('.json')).map((file) => basename(file, '.json'));
  }

  get pids(): Record<string, number> {
    return Object.fromEntries(this.names.map((name) => [name, this.#readRecord(name).pid]));
  }

  async start(name: string, { command, args, env, cwd }: Launch): Promise<void> {
    for (const part of ['logs', RECORDS]) mkdirSync(this.#folder.path(part), { recursive: true });
    const log = openSync(this.#folder.path('logs', `${name}.log`), 'a');
    const inherited = Object.entries(process.env).filter(([key]) => !NOT_INHERITED.test(key));
    const wanted = { ...Object.fromEntries(inherited), ...env };
    const egressURL = this.#folder.exists ? this.#folder.info.egressURL : undefined;
    const child = spawn(command, args, {
      cwd,
      detached: true,
      stdio: ['ignore', log, log],
      env: { ...wanted, ...confiningEnvironment(egressURL, wanted.NODE_OPTIONS) },
    });
    child.unref();
    closeSync(log);
    if (child.pid !== undefined) {
      const record: ProcessRecord = {
        command,
        args,
        env,
        cwd,
        pid: child.pid,
        startedAt: readStartTime(child.pid),
      };
      this.#folder.write(`${RECORDS}/${name}.json`, JSON.stringify(record));
    }
    await once(child, 'spawn');
  }

  isRunning(name: string): boolean {
    if (!this.names.includes(name)) return false;
    const { pid, startedAt } = this.#readRecord(name);
    return startedAt !== undefined && readStartTime(pid) === startedAt;
  }

  /** Uses SIGKILL, because a sandbox's data is disposable, and Slipway must survive a crash. */
  async kill(name: string): Promise<void> {
    if (!this.isRunning(name)) return;
    process.kill(-this.#readRecord(name).pid, 'SIGKILL');
    await waitFor(() => !this.isRunning(name), {
      timeoutMs: 30_000,
      onTimeout: () => new Error(`the ${name} process did not exit after SIGKILL`),
    });
  }

  /** Starts a killed process as it was started before. */
  async revive(name: string): Promise<void> {
    if (!this.isRunning(name)) await this.start(name, this.#readRecord(name));
  }

  /** Waits until `isReady` gives a truthy value. If the process exits first, fails with the end of its log. */
  async untilReady(name: string, isReady: () => Promise<unknown>): Promise<void> {
    const failure = (what: string): Error => {
      const tail = this.log(name).trimEnd().split('\n').slice(-5).join('\n');
      return new Error(
        `the ${name} process ${what}. The end of ${this.#folder.path('logs', `${name}.log`)}:\n${tail}`,
      );
    };
    const check = async (): Promise<boolean> => {
      if (await isReady().catch(() => false)) return true;
      if (!this.isRunning(name)) throw failure('exited');
      return false;
    };
    await waitFor(check, {
      timeoutMs: START_TIMEOUT_MS,
      intervalMs: 400,
      onTimeout: () => failure('did not become ready'),
    });
  }

  log(name: string): string {
    const file = `logs/${name}.log`;
    return existsSync(this.#folder.path(file)) ? this.#folder.read(file) : '';
  }

  #readRecord(name: string): ProcessRecord {
    return this.#folder.readJson(`${RECORDS}/${name}.json`, recordSchema);
  }
}

/** Undefined if there is no such process, or only its zombie. */
function readStartTime(pid: number): string | undefined {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env,
  });
  if (error) {
    throw new Error('the sandbox needs "ps" to keep track of its processes; install procps');
  }
  const [, state, startedAt] = /^\s*(\S+)\s+(.+)/.exec(stdout) ?? [];
  if (state === undefined) return undefined;
  // Linux shows a zombie as soon as the first thread ends. With "l", other threads still hold its ports and files.
  return state.startsWith('Z') && !state.includes('l') ? undefined : startedAt;
}
