// How a workflow's report becomes an object's status, and how it is read back.
import { RETRYING, workflowIdOf, type Precondition } from '../../temporal/contract.ts';
import { AWAITING_RESTORE } from '../api/names.ts';
import {
  conditionsFor,
  MAX_MESSAGE_LENGTH,
  reportFromConditions,
  timestamp,
  type Condition,
  type Report,
} from '../api/status.ts';
import { truncate } from '../common/text.ts';
import type { Lifecycle, ManagedObject } from './lifecycle.ts';

const conditionsOf = ({ status }: ManagedObject): Condition[] | undefined =>
  (status as { conditions?: Condition[] } | undefined)?.conditions;

/** The whole status that `object` has once it shows `report`: the kind's own fields, and those that all kinds share. */
export function statusWithReport<T extends ManagedObject, Details>(
  lifecycle: Lifecycle<T, unknown, Details>,
  object: T,
  given: Report<Details>,
  precondition: Precondition,
): T['status'] {
  // A stall tells the workflow not to try a change again, so an error that may pass must not erase it.
  if (given.reason === RETRYING && isStalledOn(lifecycle, object, precondition)) {
    return { ...object.status, message: truncate(given.message, MAX_MESSAGE_LENGTH) };
  }
  const now = timestamp(new Date());
  const { generation } = object.metadata;
  const report = { ...given, message: lifecycle.fullMessage?.(object, given) ?? given.message };
  const previous = lifecycle.hasOwnConditions ? [] : (conditionsOf(object) ?? []);
  return {
    ...lifecycle.toStatus(object, report, now),
    ...(!lifecycle.hasOwnConditions && {
      conditions: [
        ...conditionsFor(report, previous, { generation, now }),
        ...previous.filter(({ type }) => lifecycle.keptConditions?.includes(type)),
      ],
    }),
    message: truncate(report.message, MAX_MESSAGE_LENGTH),
    observedGeneration: generation,
    observedInputs: precondition.inputsDigest,
    // A status without a workflow id counts as one that is still to be restored.
    workflowId:
      report.reason === AWAITING_RESTORE ? object.status?.workflowId : workflowIdOf(precondition),
  };
}

const isStalledOn = <T extends ManagedObject>(
  lifecycle: Lifecycle<T>,
  object: T,
  { inputsDigest }: Precondition,
): boolean =>
  object.status?.observedInputs === inputsDigest &&
  lastReportOf(lifecycle, object)?.state === 'Stalled';

/** The report that the object's status shows now. */
export const lastReportOf = <T extends ManagedObject>(
  lifecycle: Lifecycle<T>,
  object: T,
): Report | undefined =>
  lifecycle.lastReport ? lifecycle.lastReport(object) : reportFromConditions(conditionsOf(object));
