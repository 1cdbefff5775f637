import type { ResourceSlice, SliceCondition, SliceStatus } from '../../api/liqo.ts';
import { timestamp, type Report } from '../../api/status.ts';
import { omit } from '../../common/json.ts';
import { describeResources } from './grants.ts';

type ConditionType = SliceCondition['type'];

/** Each side's workflow writes these for itself. */
const OWN_FIELDS = [
  'phase',
  'reason',
  'message',
  'observedGeneration',
  'observedInputs',
  'workflowId',
];

/** The part of a status that flows back to the consumer. */
export const answerIn = ({ status }: ResourceSlice): SliceStatus =>
  omit<unknown>({ ...status }, ...OWN_FIELDS);

export const withAnswer = ({ status = {} }: ResourceSlice, answer: SliceStatus): SliceStatus => ({
  ...Object.fromEntries(Object.entries(status).filter(([field]) => OWN_FIELDS.includes(field))),
  ...answer,
});

export const verdictOn = (
  { status }: ResourceSlice,
  type: ConditionType,
): SliceCondition | undefined => status?.conditions?.find((condition) => condition.type === type);

export const isAccepted = (slice: ResourceSlice, type: ConditionType): boolean =>
  verdictOn(slice, type)?.status === 'Accepted';

export const withoutVerdict = ({ status }: ResourceSlice, type: ConditionType): SliceCondition[] =>
  status?.conditions?.filter((condition) => condition.type !== type) ?? [];

/** The slice's conditions with this one set, in Liqo's words. `detail` says why. */
export function withVerdict(
  slice: ResourceSlice,
  type: ConditionType,
  status: SliceCondition['status'],
  detail?: string,
): SliceCondition[] {
  const said = {
    type,
    status,
    reason: `ResourceSlice${type}${status}`,
    message: `ResourceSlice ${type.toLowerCase()} ${status.toLowerCase()}${detail ? `: ${detail}` : ''}`,
  };
  const before = verdictOn(slice, type);
  const isSame =
    before?.status === status && before.reason === said.reason && before.message === said.message;
  return [
    ...withoutVerdict(slice, type),
    isSame ? before : { ...said, lastTransitionTime: timestamp(new Date()) },
  ].toSorted((a, b) => a.type.localeCompare(b.type));
}

/** What the conditions come to. Undefined until the provider has said anything. */
export function reportOnVerdicts(slice: ResourceSlice): Report | undefined {
  const { conditions = [], resources = {}, namespace, phase, reason, message } = slice.status ?? {};
  const denied = conditions.find(({ status }) => status === 'Denied');
  if (denied) {
    return {
      state: 'NotReady',
      reason: `${denied.type}Denied`,
      message: denied.message ?? `${denied.type} denied`,
    };
  }
  // A denial that is no longer among the conditions is about to be replaced.
  const isStuck =
    (phase === 'NotReady' && !reason?.endsWith('Denied')) ||
    phase === 'Stalled' ||
    reason === 'AwaitingSigner';
  if (isStuck && message) return { state: 'NotReady', reason: 'NotAnswered', message };
  if (isAccepted(slice, 'Authentication') && isAccepted(slice, 'Resources')) {
    const [, remark] = verdictOn(slice, 'Resources')?.message?.split(/: (.*)/) ?? [];
    return {
      state: 'Ready',
      reason: remark ? 'GrantLimited' : 'Granted',
      message: `Granted ${describeResources(resources)}${namespace ? ` in namespace ${namespace}` : ''}${remark ? `; ${remark}` : ''}`,
    };
  }
  return undefined;
}
