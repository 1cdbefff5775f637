import { kindsWithLifecycle } from '../../../activities/lifecycle-registry.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { parseTarget } from '../hub/targets.ts';
import { show, type ShowOptions } from '../terminal/show.ts';
import { fetchFleetView } from './fleet.ts';

export async function status(
  text: string | undefined,
  options: HubOptions & ShowOptions & { allNamespaces?: boolean },
): Promise<void> {
  const { hub, namespace } = openHub(options);
  if (text === undefined) {
    const given = options.allNamespaces ? undefined : options.namespace;
    return show(() => fetchFleetView(hub, { given, fallback: namespace }), options);
  }
  const target = parseTarget(text, kindsWithLifecycle, namespace);
  // Only this view needs Temporal's client, which is slow to load.
  const { fetchObjectStatus } = await import('./object.ts');
  const { objectView } = await import('./object-view.ts');
  return show(async () => objectView(await fetchObjectStatus(hub, target)), options);
}
