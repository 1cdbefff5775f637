// The ResourceQuota that enforces a grant.
import { isResourceName, type Resources } from './resources.ts';

export interface QuotaOptions {
  /** The names of all the provider's resources. A resource that a quota does not name is unlimited. */
  offered: readonly string[];
  isCordoned: boolean;
  enforceLimits: boolean;
  hasIngress: boolean;
  hasLoadBalancers: boolean;
}

const OBJECT_LIMITS = {
  configmaps: '200',
  services: '100',
  persistentvolumeclaims: '100',
  'count/deployments.apps': '200',
  'count/statefulsets.apps': '200',
  'count/cronjobs.batch': '200',
  'count/replicasets.apps': '2000',
  'count/jobs.batch': '2000',
};

const quotaName = (name: string): string => (name === 'pods' ? name : `requests.${name}`);

/** The `spec.hard` that limits a slice's namespace to its grant. */
export function quotaFor(
  grant: Record<string, string>,
  options: QuotaOptions,
): Record<string, string> {
  const zeros = [...options.offered, 'storage'].filter(isResourceName).map((name) => [name, '0']);
  const all = { ...(Object.fromEntries(zeros) as Record<string, string>), ...grant };
  return {
    ...OBJECT_LIMITS,
    ...Object.fromEntries(Object.entries(all).map(([name, amount]) => [quotaName(name), amount])),
    'count/ingresses.networking.k8s.io': options.hasIngress ? '100' : '0',
    'services.loadbalancers': options.hasLoadBalancers ? '10' : '0',
    'services.nodeports': options.hasLoadBalancers ? '50' : '0',
    ...(options.enforceLimits && { 'limits.cpu': all.cpu, 'limits.memory': all.memory }),
    ...(options.isCordoned && { pods: '0' }),
  };
}

/** Turns a quota's `status.used` back into the resource names of a grant. */
export const resourcesInQuota = (used: Record<string, string> = {}): Resources =>
  Object.fromEntries(
    Object.entries(used)
      .filter(([name]) => name === 'pods' || name.startsWith('requests.'))
      .map(([name, amount]) => [name.replace(/^requests\./, ''), amount]),
  );
