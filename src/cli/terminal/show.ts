import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../common/failures.ts';
import { hasCode, UnreachableError } from '../../kube/errors.ts';
import { print, printError } from './output.ts';

/** What a command shows: `data` for `-o json`, and `text` for people. */
export interface View {
  data: object;
  text: string;
  /** If set, a watch ends with this exit code. */
  exitCode?: number;
}

export interface ShowOptions {
  watch?: boolean;
  output: 'text' | 'json';
}

const REFRESH_MS = 1000;

export function printView({ data, text }: View, { output }: ShowOptions): void {
  print(output === 'json' ? JSON.stringify(data, null, 2) : text);
}

/** Prints a view once. With `--watch`, prints it at each change until it has an exit code. */
export async function show(fetchView: () => Promise<View>, options: ShowOptions): Promise<void> {
  let view = await fetchView();
  if (!options.watch) return printView(view, options);

  const isText = options.output === 'text';
  const redraws = isText && process.stdout.isTTY;
  let shown: string | undefined;
  for (;;) {
    const output = isText ? view.text : JSON.stringify(view.data);
    if (output !== shown) {
      if (redraws) console.clear();
      else if (isText && shown !== undefined) print('');
      print(output);
      shown = output;
    }
    if (view.exitCode !== undefined) break;
    view = await fetchNextView(fetchView);
  }
  process.exitCode = view.exitCode;
}

/** Waits out an outage of the hub, and reports the outage once. */
async function fetchNextView(fetchView: () => Promise<View>): Promise<View> {
  for (let attempt = 1; ; attempt++) {
    await sleep(REFRESH_MS);
    try {
      return await fetchView();
    } catch (error) {
      if (!(error instanceof UnreachableError || hasCode(error, 429, 500, 503, 504))) throw error;
      if (attempt === 1) printError(`slipway: ${messageOf(error)}; still watching`);
    }
  }
}
