import { HEALTHS } from '../../api/constants.ts';
import { asRecord, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { groupOf, type ObjectType } from '../../kube/refs.ts';
import {
  conditionsOf,
  hasAnswer,
  isCustomKind,
  isSilentKind,
  summaryConditionIn,
  unmetConditionIn,
} from './custom-resources.ts';

export type Health = (typeof HEALTHS)[number];

export interface HealthCheck {
  health: Health;
  /** It follows the object's name, as in "Job team/x has not finished". */
  why: string;
  /** For `status.copies[].reason`, if the health is not reason enough. */
  reason?: string;
}

export const AWAITING_CONTROLLER = 'AwaitingController';
export const INVALID_HEALTH_CHECK = 'InvalidHealthCheck';

/** Whether Slipway could not judge the object. That holds a rollout up, and is no evidence against its revision. */
export const isInconclusive = ({ reason }: { reason?: string }): boolean =>
  reason === AWAITING_CONTROLLER || reason === INVALID_HEALTH_CHECK;

/** The parts of a live object that the rules read. */
interface Live {
  spec: JsonObject;
  status: JsonObject;
  /** A number in status, 0 if absent. */
  counter: (name: string) => number;
  /** `spec.replicas`, 1 if absent. */
  wanted: number;
  conditions: JsonObject[];
  condition: (type: string) => JsonObject;
}

/** Returns the first thing that is wrong, or false if the object is healthy. */
type Rule = (live: Live) => HealthCheck | false;

export const HEALTHY: HealthCheck = { health: 'Healthy', why: 'is healthy' };
const progressing = (why: string): HealthCheck => ({ health: 'Progressing', why });
const degraded = (why: string): HealthCheck => ({ health: 'Degraded', why });
export const BEING_DELETED = progressing('is being deleted');
export const NOT_SEEN = progressing('has not been seen by its controller yet');
const SUSPENDED: HealthCheck = { health: 'Suspended', why: 'is paused' };

const tooFew = (have: number, need: number, what: string): HealthCheck | false =>
  have < need && progressing(`has ${have} of ${need} ${what}`);

const causeIn = ({ message, reason }: JsonObject): string =>
  [message, reason].find((text): text is string => typeof text === 'string' && text !== '') ??
  'no cause given';

const inPhase =
  (phase: string): Rule =>
  ({ status }) =>
    status.phase !== phase && progressing(`is not ${phase}`);

const hasAddress: Rule = ({ status }) =>
  !recordsIn(valueAt(status, 'loadBalancer', 'ingress')).some(
    ({ ip, hostname }) => ip || hostname,
  ) && progressing('has no address yet');

const STUCK_REASONS = ['CrashLoopBackOff', 'ImagePullBackOff', 'ErrImagePull', 'InvalidImageName'];

/** By API group and kind. The controllers of these kinds all report `status.observedGeneration`. */
const WITH_GENERATION: Record<string, Rule> = {
  'apps Deployment': ({ spec, counter, wanted, condition }) =>
    (spec.paused === true && SUSPENDED) ||
    (condition('Progressing').reason === 'ProgressDeadlineExceeded' &&
      degraded('exceeded its progress deadline')) ||
    tooFew(counter('updatedReplicas'), wanted, 'replicas updated') ||
    (counter('replicas') > counter('updatedReplicas') && progressing('still has old replicas')) ||
    tooFew(counter('availableReplicas'), counter('updatedReplicas'), 'replicas available'),

  'apps StatefulSet'({ spec, status, counter, wanted }) {
    const unready = tooFew(counter('readyReplicas'), wanted, 'replicas ready');
    if (unready || valueAt(spec, 'updateStrategy', 'type') === 'OnDelete') return unready;
    const partition = valueAt(spec, 'updateStrategy', 'rollingUpdate', 'partition');
    return typeof partition === 'number'
      ? tooFew(counter('updatedReplicas'), wanted - partition, 'replicas updated')
      : status.updateRevision !== status.currentRevision && progressing('still has old replicas');
  },

  'apps DaemonSet': ({ spec, counter }) =>
    (valueAt(spec, 'updateStrategy', 'type') !== 'OnDelete' &&
      tooFew(
        counter('updatedNumberScheduled'),
        counter('desiredNumberScheduled'),
        'pods updated',
      )) ||
    tooFew(counter('numberAvailable'), counter('desiredNumberScheduled'), 'pods available'),

  'apps ReplicaSet': ({ counter, wanted, condition }) =>
    (condition('ReplicaFailure').status === 'True' &&
      degraded(`cannot make pods: ${causeIn(condition('ReplicaFailure'))}`)) ||
    tooFew(counter('availableReplicas'), wanted, 'replicas available'),

  'apps.kruise.io CloneSet'({ spec, status, counter, wanted }) {
    const updated = counter('updatedReplicas');
    const isAtPartition =
      'expectedUpdatedReplicas' in status &&
      updated < wanted &&
      updated >= counter('expectedUpdatedReplicas');
    return (
      ((valueAt(spec, 'updateStrategy', 'paused') === true || isAtPartition) && SUSPENDED) ||
      tooFew(updated, wanted, 'replicas updated') ||
      tooFew(counter('availableReplicas'), updated, 'replicas available')
    );
  },

  'policy PodDisruptionBudget': ({ counter }) =>
    tooFew(counter('currentHealthy'), counter('desiredHealthy'), 'pods healthy'),
};

const RULES: Record<string, Rule> = {
  ...WITH_GENERATION,

  'batch Job': ({ condition }) =>
    (condition('Failed').status === 'True' &&
      degraded(`failed: ${causeIn(condition('Failed'))}`)) ||
    (condition('Complete').status !== 'True' &&
      (condition('Suspended').status === 'True' ? SUSPENDED : progressing('has not finished'))),

  ' Pod'({ spec, status, condition }) {
    if (status.phase === 'Succeeded') return false;
    if (status.phase === 'Failed') return degraded('failed');
    const stuck = [
      ...recordsIn(status.initContainerStatuses),
      ...recordsIn(status.containerStatuses),
    ]
      .map((container) => String(valueAt(container, 'state', 'waiting', 'reason')))
      .find((reason) => STUCK_REASONS.includes(reason));
    if (stuck) return degraded(`is in ${stuck}`);
    const isReady = status.phase === 'Running' && condition('Ready').status === 'True';
    return !isReady && progressing(spec.nodeName ? 'is not ready' : 'is not scheduled');
  },

  ' Service': (live) => live.spec.type === 'LoadBalancer' && hasAddress(live),
  'networking.k8s.io Ingress': hasAddress,
  ' PersistentVolumeClaim': (live) =>
    live.status.phase === 'Lost' ? degraded('lost its volume') : inPhase('Bound')(live),
  ' Namespace': inPhase('Active'),
  'apiextensions.k8s.io CustomResourceDefinition': ({ condition }) =>
    condition('Established').status !== 'True' && progressing('is not established'),
};

const unlessTrue = (condition: JsonObject): HealthCheck | false =>
  condition.status !== undefined &&
  condition.status !== 'True' &&
  progressing(`is not ready: ${causeIn(condition)}`);

const byReadyCondition: Rule = ({ condition }) => unlessTrue(condition('Ready'));

/** `Stalled` and `Reconciling` mean what they do in kstatus, which Flux and Slipway's own kinds follow. */
const byCustomConditions: Rule = ({ conditions, condition }) =>
  (condition('Stalled').status === 'True' &&
    degraded(`has stalled: ${causeIn(condition('Stalled'))}`)) ||
  unlessTrue(unmetConditionIn(conditions)) ||
  (condition('Reconciling').status === 'True' &&
    progressing(`is being reconciled: ${causeIn(condition('Reconciling'))}`));

const ruleKeyOf = (type: ObjectType): string => `${groupOf(type)} ${type.kind}`;

/** Whether this is a custom resource on which no controller has reported. Only its CRD says if one should. */
export const lacksAnswer = (type: ObjectType, live: KubeObject): boolean =>
  isCustomKind(type) &&
  !isSilentKind(type) &&
  !(ruleKeyOf(type) in RULES) &&
  !live.metadata.deletionTimestamp &&
  !hasAnswer(live);

/** The health of a live object, as far as it shows that itself. The caller must make sure that it is at the revision in question. */
export function checkHealth(
  objectType: ObjectType,
  object: KubeObject & { spec?: unknown; status?: unknown },
): HealthCheck {
  const type = ruleKeyOf(objectType);
  const [spec, status] = [asRecord(object.spec), asRecord(object.status)];
  const conditions = conditionsOf(object);
  const condition = (name: string): JsonObject =>
    conditions.find((each) => each.type === name) ?? {};
  const { deletionTimestamp, generation = 0 } = object.metadata;
  if (deletionTimestamp) return BEING_DELETED;

  // Until the controller has seen this generation, the status describes the one before.
  const observed =
    status.observedGeneration ??
    summaryConditionIn(conditions).observedGeneration ??
    (type in WITH_GENERATION ? 0 : generation);
  if (Number(observed) < generation) return NOT_SEEN;

  const live = {
    spec,
    status,
    conditions,
    condition,
    counter: (name: string) => Number(status[name] ?? 0),
    wanted: Number(spec.replicas ?? 1),
  };
  const rule = RULES[type] ?? (isCustomKind(objectType) ? byCustomConditions : byReadyCondition);
  return rule(live) || HEALTHY;
}

/** Any finding is worse than the lack of one, so that a silent controller does not hide a failing workload. */
export function isWorse(check: HealthCheck, other: HealthCheck): boolean {
  const rankOf = (each: HealthCheck): number =>
    isInconclusive(each) ? 0.5 : HEALTHS.indexOf(each.health);
  return rankOf(check) > rankOf(other);
}
