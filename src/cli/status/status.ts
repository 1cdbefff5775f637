import { kindsWithLifecycle } from '../../../activities/lifecycle-registry.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { parseTarget } from '../hub/targets.ts';
import type { View } from '../terminal/output.ts';
import { show, type ShowOptions } from '../terminal/show.ts';
import { fleetView } from './fleet.ts';

export function status(
  text: string | undefined,
  options: HubOptions & ShowOptions & { allNamespaces?: boolean },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  const target = text === undefined ? undefined : parseTarget(text, kindsWithLifecycle, namespace);
  const look = async (): Promise<View> =>
    target
      ? (await import('./object.ts')).objectView(hub, target)
      : fleetView(hub, {
          given: options.allNamespaces ? undefined : options.namespace,
          fallback: namespace,
        });
  return show(look, options);
}
