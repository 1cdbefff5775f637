// What the runs of helm and of kustomize have in common.
import { Stalled } from '../../../common/failures.ts';
import { truncate } from '../../../common/text.ts';
import { LimitExceeded, runProgram, type RunOptions } from '../run-program.ts';
import { RENDERER_LIMITS, RENDERER_TIMES } from './limits.ts';

/** Nothing can listen on port 0. The checks of the files leave no URL to follow, so this is a second fence. */
const DEAD_PROXY = 'http://127.0.0.1:0';

const ENVIRONMENT = {
  // Neither program has anything to start. kustomize would look for git, helm and docker here.
  PATH: '/dev/null',
  HTTP_PROXY: DEAD_PROXY,
  HTTPS_PROXY: DEAD_PROXY,
  // Each thread's stack counts as memory, and a render has work for only one.
  GOMAXPROCS: '2',
  // Go collects garbage harder as it nears this, and so stays under the kernel's limit if it can.
  GOMEMLIMIT: String(Math.floor(RENDERER_LIMITS.memoryBytes * 0.7)),
  GOTRACEBACK: 'none',
  TZ: 'UTC',
};

const MAX_CAUSE_LENGTH = 600;

/** The folder with the source's files, within the folder in which a renderer runs. */
export const SOURCE_FOLDER = 'source';

/** Returns what the program printed. Throws Stalled if it fails or passes a limit. */
export async function runRenderer(
  program: 'helm' | 'kustomize',
  args: string[],
  options: Omit<RunOptions, 'limits'>,
): Promise<string> {
  const env = { ...ENVIRONMENT, ...options.env };
  const { status, stdout, stderr } = await runProgram(program, args, {
    ...options,
    env,
    limits: { ...RENDERER_LIMITS, ...RENDERER_TIMES[program] },
  }).catch((error: unknown) => {
    if (!(error instanceof LimitExceeded)) throw error;
    throw new Stalled(
      'InputTooLarge',
      `${error.message}; look for a loop without an end, or split the source`,
    );
  });
  if (status === 0) return stdout.toString();
  const cause = causeIn(stderr, options.cwd) || `it ended with status ${status}`;
  throw new Stalled('RenderFailed', `${program} could not render the source: ${cause}`);
}

function causeIn(stderr: string, folder: string): string {
  // Warnings come before the error.
  const cause = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: /, '')
    .replace('Use --debug flag to render out invalid YAML', '')
    .replaceAll(`${folder}/${SOURCE_FOLDER}/`, '')
    .replaceAll(`${folder}/${SOURCE_FOLDER}`, '.')
    .replaceAll(folder, '..')
    .replaceAll(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  if (cause.length <= MAX_CAUSE_LENGTH) return cause;
  // Both programs begin with the outermost file, and end with what is wrong.
  const half = MAX_CAUSE_LENGTH / 2;
  return truncate(cause, half) + cause.slice(-half).toWellFormed();
}
