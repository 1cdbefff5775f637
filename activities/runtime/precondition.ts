import { Superseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import {
  requestDigestOf,
  type Lifecycle,
  type ManagedObject,
} from '../../src/runtime/lifecycle.ts';
import { inputsDigestOf } from '../../src/runtime/observation.ts';
import type { Precondition } from '../../temporal/contract.ts';

/**
 * Reads the object live, and throws `Superseded` unless it still matches the precondition. Every activity
 * that changes something starts with this, because a reset replays old decisions, and because the
 * activity of a terminated run may still be running.
 *
 * It checks only the object's own request, and not its inputs. A step that reads the inputs again, and
 * decides on them, also needs `checkSameInputs`. In delivery, `getWithFleetIfCurrent` makes both checks.
 */
export async function getIfCurrent<T extends ManagedObject>(
  hub: KubeClient,
  lifecycle: Lifecycle<T>,
  precondition: Precondition,
): Promise<T> {
  const object = await hub.get(lifecycle.kind, precondition);
  if (!object || requestDigestOf(lifecycle, object) !== precondition.requestDigest) {
    throw new Superseded();
  }
  return object;
}

/**
 * For a step that decides on objects which it reads live. Its result is recorded under the digest of
 * the pass's inputs, so it must come from the same inputs.
 */
export function checkSameInputs(
  { requestDigest, inputsDigest }: Precondition,
  inputs: unknown,
): void {
  if (inputsDigestOf(requestDigest, inputs) !== inputsDigest) throw new Superseded();
}
