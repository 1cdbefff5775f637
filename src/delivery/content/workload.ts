// What can be read from a workload of any kind, by the conventions that they share.
import { asRecord, isRecord, valueAt, type JsonObject } from '../../common/json.ts';
import { memoize } from '../../common/memoize.ts';
import type { Manifest } from '../../kube/objects.ts';
import type { ObjectType } from '../../kube/refs.ts';
import type { LabelSelector } from '../../kube/selectors.ts';

const WITHOUT_REPLICAS = ['v1 Pod', 'batch/v1 Job', 'batch/v1 CronJob', 'apps/v1 DaemonSet'];

export const isScalable = ({ apiVersion, kind }: Manifest): boolean =>
  !WITHOUT_REPLICAS.includes(`${apiVersion} ${kind}`);

export const isJobOrPod = ({ apiVersion, kind }: ObjectType): boolean =>
  ['batch/v1 Job', 'v1 Pod'].includes(`${apiVersion} ${kind}`);

export function podTemplateOf(workload: Manifest): JsonObject {
  if (workload.kind === 'Pod') return workload;
  return asRecord(
    valueAt(workload, 'spec', 'template') ??
      valueAt(workload, 'spec', 'jobTemplate', 'spec', 'template'),
  );
}

/** Selects the workload's pods by plain labels, as a Service must. Undefined if they have none. */
export function podLabelsOf(workload: Manifest): LabelSelector['matchLabels'] {
  const { matchLabels, matchExpressions } = asRecord(valueAt(workload, 'spec', 'selector'));
  // If the selector has expressions, its plain labels alone would select more than the workload's pods.
  const selectorLabels = matchExpressions ? undefined : matchLabels;
  const templateLabels = valueAt(podTemplateOf(workload), 'metadata', 'labels');
  const labels = [selectorLabels, templateLabels].find(
    (found) => isRecord(found) && Object.keys(found).length > 0,
  );
  return labels as LabelSelector['matchLabels'];
}

/** Whether it keeps data in volume claims. Custom workloads use the same field names, at any depth. */
export const usesVolumeClaims = memoize(
  (workload: Manifest): boolean =>
    workload.kind === 'PersistentVolumeClaim' || namesClaims(workload.spec),
);

const CLAIM_FIELDS = ['persistentVolumeClaim', 'volumeClaimTemplate', 'volumeClaimTemplates'];

function namesClaims(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([field, inner]: [string, unknown]) => {
    if (CLAIM_FIELDS.includes(field)) return Object.keys(inner ?? {}).length > 0;
    // An ephemeral volume is deleted with its pod in any case.
    return field !== 'ephemeral' && namesClaims(inner);
  });
}

/** The regular English plural, which is the resource name of nearly every kind. */
export const pluralOf = (kind: string): string =>
  `${kind
    .toLowerCase()
    .replace(/(s|x|ch|sh)$/, '$1e')
    .replace(/([^aeiou])y$/, '$1ie')}s`;

/** The numbers of a status that can be added up over clusters. */
export const countersIn = (status: unknown): Record<string, number> =>
  Object.fromEntries(
    Object.entries(asRecord(status)).filter(
      (entry): entry is [string, number] =>
        typeof entry[1] === 'number' &&
        !['observedGeneration', 'collisionCount'].includes(entry[0]),
    ),
  );
