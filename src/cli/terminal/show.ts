import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, UnreachableError } from '../../kube/errors.ts';
import { complain, say, type View } from './output.ts';

export interface ShowOptions {
  watch?: boolean;
  output: 'text' | 'json';
}

const REFRESH_MS = 1000;

/** Prints a view once, or each time it changes until it has an exit status. */
export async function show(look: () => Promise<View>, options: ShowOptions): Promise<void> {
  const redraws = options.watch && options.output === 'text' && process.stdout.isTTY;
  let isInterrupted = false;
  for (let shown = ''; ; await sleep(REFRESH_MS)) {
    const view = await look().catch((error: unknown) => {
      if (!shown || !(error instanceof UnreachableError || hasCode(error, 429, 500, 503, 504))) {
        throw error;
      }
      if (!isInterrupted) complain(`slipway: ${error.message}; still watching`);
      return undefined;
    });
    isInterrupted = !view;
    if (!view) continue;
    const output =
      options.output === 'json'
        ? JSON.stringify(view.data, null, options.watch ? undefined : 2)
        : view.text;
    if (output !== shown) {
      if (redraws) console.clear();
      say(shown && !redraws && options.output === 'text' ? `\n${output}` : output);
    }
    if (!options.watch) return;
    if (view.exitCode !== undefined) return void (process.exitCode = view.exitCode);
    shown = output;
  }
}
