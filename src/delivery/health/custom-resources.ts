// What can be told about a custom resource without knowing its kind.
import { asRecord, recordsIn, valueAt, type JsonObject } from '../../common/json.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { groupOf, type ObjectType } from '../../kube/refs.ts';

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

/** A schema gives this time to the conditions that it fills in itself, as the Gateway API's does. */
const DEFAULTED_AT = '1970-01-01T00:00:00Z';

/** The group of a CRD must have a dot. */
export const isCustomKind = (type: ObjectType): boolean =>
  groupOf(type).includes('.') && !BUILT_IN_GROUPS.has(groupOf(type));

export const summaryConditionIn = (status: JsonObject): JsonObject =>
  SUMMARY_CONDITIONS.flatMap((name) =>
    recordsIn(status.conditions).filter(({ type }) => type === name),
  )[0] ?? {};

/** Whether a controller has written something about the object's present generation. */
export function hasAnswer(object: KubeObject): boolean {
  const status = asRecord(valueAt(object, 'status'));
  const { generation = 0 } = object.metadata;
  const conditions = recordsIn(status.conditions).filter(
    ({ lastTransitionTime }) => lastTransitionTime !== DEFAULTED_AT,
  );
  const observed = [status, ...conditions]
    .map(({ observedGeneration }) => Number(observedGeneration))
    .filter(Number.isFinite);
  if (observed.length === 0) return conditions.length > 0;
  // Some controllers advance `status.observedGeneration` only when they succeed.
  const summary = summaryConditionIn({ conditions });
  const reportsFailure = summary.status === 'False' && summary.observedGeneration === undefined;
  return reportsFailure || observed.some((each) => each >= generation);
}

/** The API versions of a CRD whose schema has `status.conditions`. */
export const versionsWithConditions = (crd: KubeObject): string[] =>
  recordsIn(valueAt(crd, 'spec', 'versions'))
    .filter(({ schema }) =>
      valueAt(schema, 'openAPIV3Schema', 'properties', 'status', 'properties', 'conditions'),
    )
    .map(({ name }) => `${String(valueAt(crd, 'spec', 'group'))}/${String(name)}`);
