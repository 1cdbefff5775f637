// Finds out how a member can be brought to accept an edit of an object. It makes only dry runs.
import { annotations } from '../../../src/api/names.ts';
import { withAdoptedFields } from '../../../src/delivery/fields/adoption.ts';
import { withAliasesClaimed } from '../../../src/delivery/fields/aliases.ts';
import { immutableFieldsIn } from '../../../src/delivery/fields/immutable.ts';
import { contentDigestOf, stampOn } from '../../../src/delivery/sync/known-content.ts';
import { ApiError } from '../../../src/kube/errors.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';
import { planClearing, tryOver, type Update } from './clearing.ts';
import { asRefusal } from './errors.ts';
import { manifestOver, type Write } from './manifest.ts';
import { ownerMarkOf, wasReleased } from './ownership.ts';
import { planReplacement, type Replacement } from './replacement.ts';

export type Plan = Update | Replacement;

/**
 * The live object with other tools' fields as Slipway's, or `live` itself. Fields are taken only on an adoption
 * and with an edit, so that neither a repair nor an upgrade of Slipway removes anything.
 */
export function adopt({ owner, object, isRepair }: Write, live: KubeObject): KubeObject {
  const mark = ownerMarkOf(live);
  if (mark === undefined && !wasReleased(live)) return withAdoptedFields(live, object, 'everyTool');
  const stamp = stampOn(live);
  const isEdit = mark !== owner.id || (!isRepair && stamp?.digest !== contentDigestOf(object));
  if (!isEdit) return live;
  // No tool was there before Slipway in an object that Slipway created. A copy without a stamp does not say who did.
  const mayBeAdopted = !stamp || live.metadata.annotations?.[annotations.takenOver] !== undefined;
  const extent = mayBeAdopted ? 'rivalTools' : 'shared';
  return withAliasesClaimed(withAdoptedFields(live, object, extent), object);
}

/** `live` is the whole object. Throws the member's refusal if there is no way. */
export async function planEdit(write: Write, live: KubeObject): Promise<Plan> {
  const { member, resource, object } = write;
  const adopted = adopt(write, live);
  // Only a real apply checks for unknown fields, so it is tried even if fields will be adopted first.
  const plain = await member
    .apply(resource, await manifestOver(write, live), { dryRun: true })
    .catch(asRefusal);
  if (plain instanceof ApiError && plain.code !== 422) throw plain;
  if (adopted === live) {
    return plain instanceof ApiError ? resolve(write, live, plain) : { next: plain, claimed: live };
  }

  const complete = await tryOver(write, adopted, await manifestOver(write, adopted));
  if (!(complete instanceof ApiError)) return { next: complete, claimed: adopted };
  // The manifest may be silent on a field that cannot go, such as an immutable one. That stays the tool's.
  const shared = withAdoptedFields(live, object, 'shared');
  const next = await tryOver(write, shared, await manifestOver(write, shared));
  return next instanceof ApiError ? resolve(write, shared, next) : { next, claimed: shared };
}

async function resolve(write: Write, live: KubeObject, refusal: ApiError): Promise<Plan> {
  const immutable = immutableFieldsIn(refusal, write.object, live);
  if (immutable.length > 0) return planReplacement(write, live, immutable);
  const update = await planClearing(write, live);
  if (!update) throw refusal;
  return update;
}
