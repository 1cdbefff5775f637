// A ResourceSlice has Liqo's conditions, which are Accepted or Denied, in place of Ready and Stalled.
import type { ResourceSlice, SliceCondition, SliceStatus } from '../../api/liqo.ts';
import { timestamp, type Report } from '../../api/status.ts';
import { required } from '../../common/failures.ts';
import { omit } from '../../common/json.ts';
import { describeResources } from '../grants/resources.ts';
import { AWAITING_PROVIDER, isAnswerCurrent } from '../replication/replicated.ts';

type SliceConditionType = SliceCondition['type'];

/** The original and the copy each have their own workflow, which writes these fields. */
const WORKFLOW_FIELDS = [
  'phase',
  'reason',
  'message',
  'observedGeneration',
  'observedInputs',
  'workflowId',
];

/** Spread into a status, this removes every field that describes a grant. */
export const NO_GRANT = {
  resources: undefined,
  namespace: undefined,
  storageClasses: undefined,
  ingressClasses: undefined,
  loadBalancerClasses: undefined,
  nodeLabels: undefined,
  nodeSelector: undefined,
};

/** The provider's answer: the part of a copy's status that is carried back to the original. */
export const answerOf = ({ status }: ResourceSlice): SliceStatus =>
  omit<unknown>({ ...status }, ...WORKFLOW_FIELDS);

export const withAnswer = ({ status = {} }: ResourceSlice, answer: SliceStatus): SliceStatus => ({
  ...Object.fromEntries(
    Object.entries(status).filter(([field]) => WORKFLOW_FIELDS.includes(field)),
  ),
  ...answer,
});

export const findSliceCondition = (
  { status }: ResourceSlice,
  type: SliceConditionType,
): SliceCondition | undefined => status?.conditions?.find((condition) => condition.type === type);

export const isSliceAccepted = (slice: ResourceSlice, type: SliceConditionType): boolean =>
  findSliceCondition(slice, type)?.status === 'Accepted';

export const withoutSliceCondition = (
  { status }: ResourceSlice,
  type: SliceConditionType,
): SliceCondition[] => status?.conditions?.filter((condition) => condition.type !== type) ?? [];

/** Liqo fixes the reason and the start of the message, so Slipway's explanation follows this separator. */
const DETAIL_SEPARATOR = ': ';

/** The slice's conditions with this one set. */
export function withSliceCondition(
  slice: ResourceSlice,
  type: SliceConditionType,
  status: SliceCondition['status'],
  detail?: string,
): SliceCondition[] {
  const reason = `ResourceSlice${type}${status}`;
  const summary = `ResourceSlice ${type.toLowerCase()} ${status.toLowerCase()}`;
  const message = detail ? summary + DETAIL_SEPARATOR + detail : summary;
  const before = findSliceCondition(slice, type);
  const isUnchanged =
    before?.status === status && before.reason === reason && before.message === message;
  const condition = isUnchanged
    ? before
    : { type, status, reason, message, lastTransitionTime: timestamp(new Date()) };
  return [...withoutSliceCondition(slice, type), condition].toSorted((a, b) =>
    a.type.localeCompare(b.type),
  );
}

/** The explanation that `withSliceCondition` gave to the Resources condition, if any. */
function grantDetailOf(slice: ResourceSlice): string | undefined {
  const [, ...rest] =
    findSliceCondition(slice, 'Resources')?.message?.split(DETAIL_SEPARATOR) ?? [];
  return rest.length > 0 ? rest.join(DETAIL_SEPARATOR) : undefined;
}

type AnswerReason = `${SliceConditionType}Denied` | 'NotAnswered' | 'GrantLimited' | 'Granted';

const findDenial = ({ status }: ResourceSlice): SliceCondition | undefined =>
  status?.conditions?.find((condition) => condition.status === 'Denied');

/** Sums the slice's status up in one reason. Undefined while the provider's answer is still to come. */
function answerReasonOf(slice: ResourceSlice): AnswerReason | undefined {
  const denial = findDenial(slice);
  if (denial) return `${denial.type}Denied`;
  const { phase, reason, message } = slice.status ?? {};
  // No condition is Denied, so a denial in `reason` is out of date and is about to be replaced.
  const isOldDenial = reason === 'AuthenticationDenied' || reason === 'ResourcesDenied';
  const isStuck =
    (phase === 'NotReady' && !isOldDenial) || phase === 'Stalled' || reason === 'AwaitingSigner';
  if (isStuck && message) return 'NotAnswered';
  if (!isSliceAccepted(slice, 'Authentication') || !isSliceAccepted(slice, 'Resources')) {
    return undefined;
  }
  return grantDetailOf(slice) ? 'GrantLimited' : 'Granted';
}

/** The same as a report. */
export function toAnswerReport(slice: ResourceSlice): Report | undefined {
  const reason = answerReasonOf(slice);
  if (!reason) return undefined;
  const { resources = {}, namespace, message } = slice.status ?? {};
  if (reason === 'Granted' || reason === 'GrantLimited') {
    const place = namespace ? ` in namespace ${namespace}` : '';
    const limit = reason === 'GrantLimited' ? `; ${grantDetailOf(slice)}` : '';
    return {
      state: 'Ready',
      reason,
      message: `Granted ${describeResources(resources)}${place}${limit}`,
    };
  }
  const denial = findDenial(slice);
  return {
    state: 'NotReady',
    reason,
    message: denial
      ? (denial.message ?? `${denial.type} denied`)
      : required(message, 'status.message'),
  };
}

/** The report of an original whose copy is in this state. */
export function toOriginalSliceReport(copy: ResourceSlice): Report {
  if (!isAnswerCurrent(copy)) return AWAITING_PROVIDER;
  return toAnswerReport(copy) ?? AWAITING_PROVIDER;
}

/** A consumer can write the status of its copy, and may leave out the reason or the message. */
export const lastSliceReportOf = ({ status }: ResourceSlice): Report | undefined =>
  status?.phase && {
    state: status.phase,
    reason: status.reason ?? '',
    message: status.message ?? '',
  };
