import { events } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { printError } from '../terminal/output.ts';

/** The object is gone, so only an Event can tell what its deletion left behind. */
export async function printLeftBehind(
  hub: KubeClient,
  { metadata: { namespace = 'default', uid } }: KubeObject,
): Promise<void> {
  const fieldSelector = `involvedObject.uid=${uid},reason=LeftBehind`;
  const [event] = (await hub.list(events, { namespace, fieldSelector }).catch(ignoring(403))) ?? [];
  if (event?.message) printError(event.message);
}
