// Which objects a Distribution or an Application wants on a cluster, judged by its spec alone.
import type { ObjectRef } from '../../api/delivery.ts';
import { Stalled } from '../../common/failures.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest, ObjectMeta } from '../../kube/objects.ts';
import { possibleRefIdsOf } from '../../kube/refs.ts';
import type { Member } from '../../members/cluster/member.ts';
import {
  isApplication,
  parentOf,
  Rendering,
  specContentOf,
  type Deliverable,
} from '../content/content.ts';
import { readableObjectsIn, refOf } from '../content/render.ts';
import { isInRegions } from '../placement/eligibility.ts';
import { wouldDeliverTo } from '../sync/delivery-plan.ts';
import type { Sender } from '../sync/rights.ts';
import { targetingOf } from './intent.ts';

/** The objects that the spec names, before overrides. One invalid object does not hide the others. */
export const specifiedObjectsOf = memoize((object: Deliverable): readonly Manifest[] => {
  if (!isApplication(object)) {
    return readableObjectsIn(object.spec.resource, parentOf(object.spec, object.metadata));
  }
  try {
    return new Rendering(specContentOf(object), object.metadata).base.flat();
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return readableObjectsIn(object.spec.template, object.metadata);
  }
});

/** The metadata of these objects, by `refIdOf`. */
export const marksByRefId = (objects: readonly Manifest[]): ReadonlyMap<string, ObjectMeta> =>
  new Map(
    objects.flatMap((each) => possibleRefIdsOf(refOf(each)).map((refId) => [refId, each.metadata])),
  );

export const specifiedMarksIn = memoize((object: Deliverable) =>
  marksByRefId(specifiedObjectsOf(object)),
);

export const specifiedRefsOf = (object: Deliverable): ObjectRef[] =>
  specifiedObjectsOf(object).map(refOf);

/** A pause, a stage that has not started and an invalid spec only delay a delivery, so they do not count here. */
export function wantsCluster(object: Deliverable, sender: Sender, member: Member): boolean {
  // An Application that is not placed yet may choose any cluster of its regions.
  const mayChooseIt =
    isApplication(object) &&
    !object.metadata.deletionTimestamp &&
    !object.status?.placement &&
    isInRegions(member, object.spec.regions);
  const spec = mayChooseIt ? { targets: { all: true } } : targetingOf(object);
  return wouldDeliverTo({ ...sender, spec, objectsFor: () => specifiedObjectsOf(object) }, member);
}
