// Runs helm, kustomize or git on input that nobody has vouched for.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import { findProgram, type SourceProgram } from './program-paths.ts';

export interface ProgramLimits {
  seconds: number;
  /** Of processor time, for each process. The default is twice `seconds`, which allows for two busy threads. */
  cpuSeconds?: number;
  /** For each process. Only Linux enforces it. */
  memoryBytes: number;
  /** For standard output. */
  outputBytes: number;
  /** For each file that is written. The default is no limit. */
  fileBytes?: number;
}

export interface RunOptions {
  /** The working folder, which is also the program's home and its folder for temporary files. */
  cwd: string;
  /** Nothing is inherited from this process. */
  env?: Record<string, string>;
  input?: string | Buffer;
  limits: ProgramLimits;
  signal: AbortSignal;
}

export interface ProgramResult {
  status: number;
  stdout: Buffer;
  /** Only its beginning and its end, if it is long. */
  stderr: string;
}

const cpuSecondsOf = ({ seconds, cpuSeconds = seconds * 2 }: ProgramLimits): number =>
  Math.ceil(cpuSeconds);

export class LimitExceeded extends Error {
  override readonly name = 'LimitExceeded';
  readonly limit: keyof ProgramLimits;

  constructor(program: string, limit: keyof ProgramLimits, limits: ProgramLimits) {
    const mebibytes = `${Math.ceil((limits[limit] ?? 0) / 2 ** 20)} MiB`;
    const excess = {
      seconds: `ran for more than ${limits.seconds} seconds`,
      cpuSeconds: `used more than ${cpuSecondsOf(limits)} seconds of processor time`,
      memoryBytes: `needed more than ${mebibytes} of memory`,
      outputBytes: `printed more than ${mebibytes}`,
      fileBytes: `wrote a file of more than ${mebibytes}`,
    };
    super(`${program} ${excess[limit]}`);
    this.limit = limit;
  }
}

/**
 * Returns once the program has ended, whatever its status. Throws LimitExceeded, the signal's reason, or Stalled
 * if the program is missing. In every case, the program's children have been killed.
 */
export async function runProgram(
  program: SourceProgram,
  args: readonly string[],
  { cwd, env, input, limits, signal }: RunOptions,
): Promise<ProgramResult> {
  const path = await findProgram(program);
  signal.throwIfAborted();
  const child = spawn('/bin/sh', ['-c', scriptThatApplies(limits), program, path, ...args], {
    cwd,
    env: { PATH: `${dirname(path)}:/usr/bin:/bin`, HOME: cwd, TMPDIR: cwd, LC_ALL: 'C', ...env },
    // The program leads a process group, so that one signal also reaches its children.
    detached: true,
  });
  const startedAt = Date.now();
  await once(child, 'spawn');

  let exceeded: keyof ProgramLimits | undefined;
  let isKilled = false;
  const kill = (): void => {
    if (!isKilled && child.pid !== undefined) killGroup(child.pid);
    isKilled = true;
  };
  const stopFor = (limit: keyof ProgramLimits): void => {
    if (!isKilled || limit === 'outputBytes') exceeded ??= limit;
    kill();
  };

  const output: Buffer[] = [];
  let [outputBytes, stderr] = [0, ''];
  child.stdout.on('data', (chunk: Buffer) => {
    outputBytes += chunk.length;
    if (outputBytes > limits.outputBytes) stopFor('outputBytes');
    else output.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = bothEnds(stderr + text)));
  // A program that fails early does not read its input. Its status says why.
  child.stdin.on('error', () => undefined).end(input);

  const timer = setTimeout(stopFor, limits.seconds * 1000, 'seconds');
  signal.addEventListener('abort', kill);
  // A child that outlived the program would keep the pipes open.
  child.once('exit', kill);
  try {
    await once(child, 'close');
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', kill);
  }

  signal.throwIfAborted();
  if (child.exitCode !== 0) exceeded ??= limitBehind(child.signalCode, stderr);
  // The kernel kills at the limit on processor time, but so it does when a Pod is out of memory.
  const mostCpuSeconds = ((Date.now() - startedAt) / 1000) * availableParallelism();
  const isKilledByKernel = child.signalCode === 'SIGKILL' || child.signalCode === 'SIGXCPU';
  if (isKilledByKernel && mostCpuSeconds >= cpuSecondsOf(limits)) exceeded ??= 'cpuSeconds';
  if (exceeded) throw new LimitExceeded(program, exceeded, limits);
  if (child.exitCode === null) throw new Error(`${program} was ended by ${child.signalCode}`);
  return { status: child.exitCode, stdout: Buffer.concat(output), stderr };
}

/** Any user may lower its own limits, so this works in a restricted Pod. The arguments are never read by the shell. */
function scriptThatApplies(given: ProgramLimits): string {
  const { memoryBytes, fileBytes } = given;
  const limits = [
    '-c 0',
    // This also ends an endless program whose worker has been killed.
    `-t ${cpuSecondsOf(given)}`,
    // Go reserves far more address space than it uses, so the limit is on writable memory.
    ...(process.platform === 'linux' ? [`-d ${Math.ceil(memoryBytes / 1024)}`] : []),
    ...(fileBytes === undefined ? [] : [`-f ${Math.ceil(fileBytes / 512)}`]),
  ];
  // `ulimit` fails if the limit is lower already.
  return [...limits.map((limit) => `ulimit ${limit} 2>/dev/null`), 'exec "$@"'].join('; ');
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // Every process of the group has ended already.
  }
}

const KEPT_AT_EACH_END = 16 * 1024;

const bothEnds = (text: string): string =>
  text.length > 2 * KEPT_AT_EACH_END
    ? text.slice(0, KEPT_AT_EACH_END) + text.slice(-KEPT_AT_EACH_END)
    : text;

/** The kernel only refuses an allocation. These are the last words of Go's runtime and of git when it does. */
const OUT_OF_MEMORY =
  /^(fatal( error)?: .*(out of memory|cannot allocate memory)|runtime\/cgo: pthread_create failed)/im;

function limitBehind(
  signal: NodeJS.Signals | null,
  stderr: string,
): keyof ProgramLimits | undefined {
  if (signal === 'SIGXFSZ' || /died of signal 25$|: File too large$/m.test(stderr)) {
    return 'fileBytes';
  }
  return OUT_OF_MEMORY.test(stderr) ? 'memoryBytes' : undefined;
}
