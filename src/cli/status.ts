import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, UnreachableError } from '../kube/errors.ts';
import { kindsWithLifecycle } from '../lifecycles/index.ts';
import { openHub, parseTarget, type HubOptions } from './hub.ts';
import { complain, say, type View } from './output.ts';
import { fleetView } from './status-fleet.ts';

const REFRESH_MS = 1000;

export async function status(
  text: string | undefined,
  options: HubOptions & { allNamespaces?: boolean; watch?: boolean; output: 'text' | 'json' },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = text === undefined ? undefined : parseTarget(text, kindsWithLifecycle, namespace);
  const look = async (): Promise<View> =>
    target
      ? (await import('./status-object.ts')).objectView(hub, target)
      : fleetView(hub, {
          given: options.allNamespaces ? undefined : options.namespace,
          fallback: namespace,
        });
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
    shown = output;
  }
}
