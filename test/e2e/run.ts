// `npm run test:e2e`. Arguments go to Vitest. Without any, the two projects that run one file at a
// time run side by side, each in a Vitest of its own: one Vitest would run them one after the other.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => interruption.abort());
}

function startVitest(args, output) {
  const vitest = spawn('vitest', ['run', '--config=test/e2e/vitest.config.ts', ...args], {
    stdio: ['ignore', output, output],
  });
  interruption.signal.addEventListener('abort', () => vitest.kill('SIGINT'));
  return { vitest, hasPassed: once(vitest, 'close').then(([status]) => status === 0) };
}

const runAlone = (args) => startVitest(args, 'inherit').hasPassed;

/** Vitest explains failures on stderr. That is printed last, so that no other project buries it. */
async function runSideBySide(projects) {
  const results = await Promise.all(
    projects.map(async (name) => {
      // Through a pipe, Vitest prints whole lines and does not redraw the screen.
      const { vitest, hasPassed } = startVitest([`--project=${name}`], 'pipe');
      vitest.stdout.pipe(process.stdout);
      return { errors: await text(vitest.stderr), hasPassed: await hasPassed };
    }),
  );
  for (const { errors } of results) process.stderr.write(errors);
  return results.every(({ hasPassed }) => hasPassed);
}

/** It stops if the shared project fails, so that the failure is the last thing in the output. */
async function runEverything() {
  if (!(await runAlone(['--project=shared'])) || interruption.signal.aborted) return false;
  return runSideBySide(['exclusive', 'exclusive-small']);
}

const args = process.argv.slice(2);
const hasPassed = await (args.length > 0 ? runAlone(args) : runEverything());
process.exitCode = hasPassed ? 0 : 1;
