import { annotations } from '../../api/names.ts';
import { asRecord, asText, omitAt } from '../../common/json.ts';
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
