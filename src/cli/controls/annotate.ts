// A control is an annotation on the hub, and not a Temporal signal. So the hub's RBAC decides who
// may use it, and it survives the loss of a run.
import { kindsWithLifecycle, lifecycles } from '../../../activities/lifecycle-registry.ts';
import type { LifecycleKind } from '../../../temporal/contract.ts';
import type { Kind } from '../../api/kind.ts';
import type { ManagedObject } from '../../runtime/lifecycle.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { fetchTarget, parseTarget, targetError, type Target } from '../hub/targets.ts';

export type ManagedKind = Kind<ManagedObject, LifecycleKind>;

/** For an Infrastructure that only describes its cluster, or an object that another product manages. */
export const NO_WORKFLOW = 'is not managed by a Slipway workflow; read it with kubectl';

/** The value of an annotation that asks for something to be done once. Each new value is a new request. */
export const newRequest = (): string => new Date().toISOString();

/** Sets annotations on the object that `text` names; null removes one. Returns the object as it was before. */
export async function annotateTarget(
  text: string,
  options: HubOptions,
  annotations: Record<string, string | null>,
  kinds: ManagedKind[] = kindsWithLifecycle,
): Promise<{ target: Target<ManagedKind>; before: ManagedObject }> {
  const { hub, namespace } = openHub(options);
  const target = parseTarget(text, kinds, namespace);
  const before = await fetchTarget(hub, target);
  if (lifecycles[target.kind.kind].isIgnored?.(before)) throw targetError(target, NO_WORKFLOW);
  await hub.patch(target.kind, target.key, { metadata: { annotations } });
  return { target, before };
}
