// What can be told about a custom resource without knowing its kind.
import { asRecord, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { groupKindOf, groupOf, type ObjectType } from '../../kube/refs.ts';

/** Other groups that end in `.k8s.io`, such as the Gateway API's, are served by CRDs. */
const BUILT_IN_GROUPS = new Set(
  [
    'admissionregistration',
    'apiextensions',
    'apiregistration',
    'certificates',
    'coordination',
    'discovery',
    'events',
    'flowcontrol.apiserver',
    'networking',
    'node',
    'rbac.authorization',
    'resource',
    'scheduling',
    'storage',
    'storagemigration',
  ].map((name) => `${name}.k8s.io`),
);

/** The conditions that sum up an object's state. The first that it has counts. */
const SUMMARY_CONDITIONS = ['Ready', 'Available', 'Programmed', 'Accepted'];

/**
 * These must be True as well, if an object has them. Crossplane and the Prometheus operator, for example,
 * keep an object Ready or Available while they cannot carry out an edit of it.
 */
const SUPPORTING_CONDITIONS = new Set([
  'Accepted',
  'Healthy',
  'Installed',
  'Reconciled',
  'ResolvedRefs',
  'Synced',
]);

/** By `groupKindOf`. Their schemas have conditions, which a default installation never writes. */
const SILENT_KINDS = [
  /\.(extensions|networking|security|telemetry)\.istio\.io$/,
  /^(Cluster)?ProviderConfig\..*\.(crossplane|upbound)\.io$/,
];

/** A schema gives this time to the conditions that it fills in itself, as the Gateway API's does. */
const DEFAULTED_AT = '1970-01-01T00:00:00Z';

/** The group of a CRD must have a dot. */
export const isCustomKind = (type: ObjectType): boolean =>
  groupOf(type).includes('.') && !BUILT_IN_GROUPS.has(groupOf(type));

export const isSilentKind = (type: ObjectType): boolean =>
  SILENT_KINDS.some((pattern) => pattern.test(groupKindOf(type)));

/** A route of the Gateway API has conditions for each parent, and may keep those of a former one for good. */
export function conditionsOf(object: KubeObject): JsonObject[] {
  const { generation = 0 } = object.metadata;
  const ofParents = recordsIn(valueAt(object, 'status', 'parents'))
    .flatMap(({ conditions }) => recordsIn(conditions))
    .filter(({ observedGeneration = generation }) => Number(observedGeneration) >= generation);
  return [...recordsIn(valueAt(object, 'status', 'conditions')), ...ofParents];
}

export const summaryConditionIn = (conditions: readonly JsonObject[]): JsonObject =>
  SUMMARY_CONDITIONS.flatMap((name) => conditions.filter(({ type }) => type === name))[0] ?? {};

/** The first condition that should be True and is not, or else an empty one. */
export const unmetConditionIn = (conditions: readonly JsonObject[]): JsonObject =>
  [
    summaryConditionIn(conditions),
    ...conditions.filter(({ type }) => SUPPORTING_CONDITIONS.has(String(type))),
  ].find(({ status }) => status !== undefined && status !== 'True') ?? {};

/** Whether a controller has written something about the object's present generation. */
export function hasAnswer(object: KubeObject): boolean {
  const status = asRecord(valueAt(object, 'status'));
  const { generation = 0 } = object.metadata;
  const conditions = conditionsOf(object).filter(
    ({ lastTransitionTime }) => lastTransitionTime !== DEFAULTED_AT,
  );
  const observed = [status, ...conditions]
    .map(({ observedGeneration }) => Number(observedGeneration))
    .filter(Number.isFinite);
  if (observed.length === 0) return conditions.length > 0;
  // Some controllers advance `status.observedGeneration` only when they succeed.
  const unmet = unmetConditionIn(conditions);
  const reportsFailure = unmet.status === 'False' && unmet.observedGeneration === undefined;
  return reportsFailure || observed.some((each) => each >= generation);
}

/** The API versions of a CRD whose schema has conditions where `conditionsOf` reads them. */
export const versionsWithConditions = (crd: KubeObject): string[] =>
  recordsIn(valueAt(crd, 'spec', 'versions'))
    .filter(({ schema }) => {
      const status = valueAt(schema, 'openAPIV3Schema', 'properties', 'status', 'properties');
      const parent = valueAt(status, 'parents', 'items', 'properties');
      return valueAt(status, 'conditions') ?? valueAt(parent, 'conditions');
    })
    .map(({ name }) => `${String(valueAt(crd, 'spec', 'group'))}/${String(name)}`);
