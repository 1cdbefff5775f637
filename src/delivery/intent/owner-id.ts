// An object in a member is marked with the workflow id of the Distribution or Application that owns
// it. Unlike a UID, that id survives a restore of the hub.
import {
  DELIVERY_KINDS,
  subjectOfWorkflowId,
  workflowIdOf,
  type DeliveryKind,
  type Subject,
} from '../../../temporal/contract.ts';
import { isObjectKey } from '../../api/fields.ts';
import { isApplication, type Deliverable } from '../content/content.ts';

export const subjectOfDeliverable = (object: Deliverable): Subject<DeliveryKind> => ({
  kind: isApplication(object) ? 'Application' : 'Distribution',
  name: object.metadata.name,
  namespace: object.metadata.namespace,
});

export const ownerIdOf = (owner: Deliverable): string => workflowIdOf(subjectOfDeliverable(owner));

/** The owner that a mark names. Anyone in the member can edit a mark, so one that Slipway would not write gives undefined. */
export function subjectOfOwnerId(id: string | undefined): Subject<DeliveryKind> | undefined {
  const subject = id === undefined ? undefined : subjectOfWorkflowId(id);
  const kind = DELIVERY_KINDS.find((each) => each === subject?.kind);
  if (!kind || !subject?.namespace) return undefined;
  const owner = { kind, namespace: subject.namespace, name: subject.name };
  return isObjectKey(owner) && workflowIdOf(owner) === id ? owner : undefined;
}

/** Whether a mark names a Distribution or an Application of this hub namespace. */
export const isOfTeam = (team: string, id: string | undefined): boolean =>
  subjectOfOwnerId(id)?.namespace === team;
