// Which objects a Distribution or an Application wants on a cluster, as its spec alone says.
import type { DeliveryKind, Subject } from '../../../temporal/contract.ts';
import type { ObjectRef } from '../../api/delivery.ts';
import { Stalled } from '../../common/failures.ts';
import type { Manifest } from '../../kube/objects.ts';
import type { Member } from '../../members/cluster/member.ts';
import { contentOf, isApplication, Rendering, type Deliverable } from '../content/content.ts';
import { readableObjectsIn, refOf } from '../content/render.ts';
import { wouldDeliverTo } from '../sync/delivery-plan.ts';
import { targetingOf } from './intent.ts';

export const subjectOfDeliverable = (object: Deliverable): Subject<DeliveryKind> => ({
  kind: isApplication(object) ? 'Application' : 'Distribution',
  name: object.metadata.name,
  namespace: object.metadata.namespace,
});

/** The objects that the spec names, before overrides. A fault in one does not hide the others. */
export function specifiedObjectsOf(object: Deliverable): Manifest[] {
  const { name, namespace } = object.metadata;
  if (!isApplication(object)) return readableObjectsIn(object.spec.resource, { name, namespace });
  try {
    return new Rendering(contentOf(object), object.metadata).base.flat();
  } catch (error) {
    if (!(error instanceof Stalled)) throw error;
    return readableObjectsIn(object.spec.template, { name, namespace });
  }
}

export const specifiedRefsOf = (object: Deliverable): ObjectRef[] =>
  specifiedObjectsOf(object).map(refOf);

/** A pause, a stage that has not come and a fault in the spec all delay a delivery, and do not end the wish for it. */
export function wantsCluster(
  object: Deliverable,
  member: Member,
  isAdministrative: boolean,
): boolean {
  const { namespace, deletionTimestamp } = object.metadata;
  // An Application that has yet to be placed may choose any cluster of its regions.
  const mayChooseIt =
    isApplication(object) &&
    !deletionTimestamp &&
    !object.status?.placement &&
    object.spec.regions.includes(member.region ?? '');
  return wouldDeliverTo(
    {
      namespace,
      isAdministrative,
      spec: mayChooseIt ? { targets: { all: true } } : targetingOf(object),
      objectsFor: () => specifiedObjectsOf(object),
    },
    member,
  );
}
