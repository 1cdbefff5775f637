import { annotations } from '../../api/names.ts';
import { asRecord, asText, omitAt, type JsonObject } from '../../common/json.ts';
import type { Manifest } from '../../kube/objects.ts';
import { CONFIGURATION_RECORD } from './restarts.ts';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The annotations that Slipway keeps on a copy for its own use, apart from the owner's mark. */
export const DELIVERY_ANNOTATIONS = [
  annotations.digest,
  annotations.changedAt,
  annotations.takenOver,
  annotations.releasedBy,
  annotations.releasedTo,
  CONFIGURATION_RECORD,
];

const GENERATED_ANNOTATIONS = [
  LAST_APPLIED,
  ...DELIVERY_ANNOTATIONS,
  annotations.ignoreFields,
  'deployment.kubernetes.io/revision',
  'deployment.kubernetes.io/revision-history',
  'volume.kubernetes.io/selected-node',
  'pv.kubernetes.io/bind-completed',
  'pv.kubernetes.io/bound-by-controller',
  'kubernetes.io/service-account.uid',
];

const JOB_LABELS = ['controller-uid', 'job-name'].flatMap((label) => [
  label,
  `batch.kubernetes.io/${label}`,
]);

export const SERVICE_ACCOUNT_TOKEN = 'kubernetes.io/service-account-token';

const BY_KIND: Record<string, (object: Manifest) => Manifest> = {
  'v1 Service': (service) =>
    asRecord(service.spec).clusterIP === 'None'
      ? service
      : omitAt(service, ['spec'], 'clusterIP', 'clusterIPs'),

  'v1 Secret': (secret) =>
    secret.type === SERVICE_ACCOUNT_TOKEN ? omitAt(secret, [], 'data') : secret,

  'v1 ServiceAccount': (account) => {
    if (!Array.isArray(account.secrets)) return account;
    const generatedPrefix = `${account.metadata.name}-token-`;
    return {
      ...account,
      secrets: account.secrets.filter(
        (secret) => !asText(asRecord(secret).name).startsWith(generatedPrefix),
      ),
    };
  },

  // A controller fills in an aggregated role's rules.
  'rbac.authorization.k8s.io/v1 ClusterRole': (role) =>
    role.aggregationRule ? omitAt(role, [], 'rules') : role,

  'batch/v1 Job': (job) => {
    if (asRecord(job.spec).manualSelector) return job;
    const unselected = omitAt(job, ['spec'], 'selector');
    const unlabelled = omitAt(unselected, ['metadata', 'labels'], ...JOB_LABELS);
    return omitAt(unlabelled, ['spec', 'template', 'metadata', 'labels'], ...JOB_LABELS);
  },
};

/** Removes the fields that a cluster filled in, so that the output of `kubectl get` can be delivered. */
export function withoutServerFields(object: Manifest): Manifest {
  const cleaned = omitAt(object, ['metadata', 'annotations'], ...GENERATED_ANNOTATIONS);
  return BY_KIND[`${object.apiVersion} ${object.kind}`]?.(cleaned) ?? cleaned;
}

const fixedAddressOf = ({ apiVersion, kind, spec }: JsonObject): JsonObject | undefined => {
  const { clusterIP, clusterIPs } = asRecord(spec);
  const isFixed = clusterIP !== 'None' && Boolean(clusterIP ?? clusterIPs);
  return apiVersion === 'v1' && kind === 'Service' && isFixed
    ? { ...(clusterIP ? { clusterIP } : {}), ...(clusterIPs ? { clusterIPs } : {}) }
    : undefined;
};

/** Whether `withAuthoredFields` has put anything into this rendered object. */
export const hasAuthoredFields = (object: Manifest): boolean =>
  object.metadata.finalizers !== undefined || fixedAddressOf(object) !== undefined;

/**
 * Puts back a Service's address and the finalizers, which a source sets on purpose, as a DNS server's chart
 * does. A manifest with a UID was exported from a cluster, and gets neither.
 */
export function withAuthoredFields(object: Manifest, given: JsonObject): Manifest {
  const { uid, finalizers } = asRecord(given.metadata);
  if (uid) return object;
  const address = fixedAddressOf(given);
  return {
    ...object,
    ...(address && { spec: { ...asRecord(object.spec), ...address } }),
    ...(Array.isArray(finalizers) &&
      finalizers.length > 0 && {
        metadata: { ...object.metadata, finalizers: finalizers.map(asText) },
      }),
  };
}
