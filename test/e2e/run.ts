// `npm run test:e2e`. Arguments go to Vitest. Without any, the two projects that run one file at a
// time run side by side, each in a Vitest of its own: one Vitest would run them one after the other.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => interruption.abort());
}

async function runVitest(args, { sharesTerminal = false } = {}) {
  if (interruption.signal.aborted) return false;
  const vitest = spawn('vitest', ['run', '--config=test/e2e/vitest.config.ts', ...args], {
    // Through a pipe, Vitest prints whole lines and does not redraw the screen.
    stdio: ['ignore', sharesTerminal ? 'pipe' : 'inherit', 'inherit'],
  });
  vitest.stdout?.pipe(process.stdout);
  interruption.signal.addEventListener('abort', () => vitest.kill('SIGINT'));
  const [status] = await once(vitest, 'close');
  return status === 0;
}

async function runEverything() {
  const shared = await runVitest(['--project=shared']);
  const exclusive = await Promise.all(
    ['exclusive', 'exclusive-small'].map((name) =>
      runVitest([`--project=${name}`], { sharesTerminal: true }),
    ),
  );
  return shared && exclusive.every(Boolean);
}

const args = process.argv.slice(2);
const hasPassed = await (args.length > 0 ? runVitest(args) : runEverything());
process.exitCode = hasPassed ? 0 : 1;
