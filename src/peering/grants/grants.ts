import { MAX_RESOURCE_NAMES } from '../../api/constants.ts';
import { formatList, truncate } from '../../common/text.ts';
import { formatMilli, parseMilli } from '../../kube/quantity.ts';

/** Quantities by resource name. */
export type Resources = Record<string, string | number>;

export interface GrantRequest {
  asked: Resources;
  /** The class's: for what is not asked, and the most that one slice gets. */
  defaults: Resources;
  max: Resources;
  /** For all slices together. */
  offer: Resources;
  /** The grants of all other slices. */
  others: readonly Resources[];
  /** What this slice's pods already hold, which a smaller grant would not free. */
  inUse?: Resources;
}

export type GrantDecision =
  | { resources: Record<string, string>; shortfalls: string[] }
  | { reason: 'InvalidResources' | 'OfferExhausted'; message: string };

export const DEFAULT_RESOURCES = {
  cpu: '4',
  memory: '8Gi',
  pods: '110',
  'ephemeral-storage': '20Gi',
};

const ESSENTIAL = ['cpu', 'memory', 'pods'];
const DIVISIBLE = /^(cpu|memory|(ephemeral-)?storage|hugepages-\d+[A-Za-z]*)$/;
const EXTENDED =
  /^(?!requests\.)[a-z0-9]([-a-z0-9.]{0,200}[a-z0-9])?\/[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

/** Whether pods can ask for it, so that a quota can hold them to it. */
const isResourceName = (name: string): boolean =>
  name === 'pods' || DIVISIBLE.test(name) || EXTENDED.test(name);

const amountOf = (resources: Resources, name: string): bigint | undefined =>
  Object.hasOwn(resources, name) ? parseMilli(String(resources[name])) : undefined;

const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const most = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** What is wrong with a list of resources, if anything. */
export function resourcesFault(resources: Resources): string | undefined {
  const entries = Object.entries(resources);
  if (entries.length > MAX_RESOURCE_NAMES) {
    return `names ${entries.length} resources; name at most ${MAX_RESOURCE_NAMES}`;
  }
  for (const [name, quantity] of entries) {
    const text = String(quantity);
    if (!isResourceName(name)) {
      return `names ${JSON.stringify(truncate(name, 80))}, which is not a resource; use cpu, memory, pods, ephemeral-storage, storage, hugepages-SIZE or a name such as nvidia.com/gpu`;
    }
    const amount = text.length > 64 ? undefined : parseMilli(text);
    if (amount === undefined) {
      return `gives ${name} as ${JSON.stringify(truncate(text, 30))}; give a quantity that is not negative, such as 4, 500m or 8Gi`;
    }
    if (!DIVISIBLE.test(name) && amount % 1000n !== 0n) {
      return `gives ${name} as ${text}; give a whole number`;
    }
  }
  return undefined;
}

/** As much of a request as the class allows and the other slices have left. */
export function decideGrant(request: GrantRequest): GrantDecision {
  const { asked, defaults, max, offer, others, inUse = {} } = request;
  const fault = resourcesFault(asked);
  if (fault) return { reason: 'InvalidResources', message: `spec.resources ${fault}` };

  const wanted = { ...defaults, ...asked };
  const resources: Record<string, string> = {};
  const shortfalls: string[] = [];
  const exhausted: string[] = [];
  for (const name of new Set([...Object.keys(wanted), ...Object.keys(inUse)])) {
    const want = amountOf(wanted, name) ?? 0n;
    const taken = others.reduce((sum, other) => sum + (amountOf(other, name) ?? 0n), 0n);
    const free = most((amountOf(offer, name) ?? 0n) - taken, 0n);
    const allowed = least(least(want, amountOf(max, name) ?? want), free);
    const whole = DIVISIBLE.test(name) ? allowed : allowed - (allowed % 1000n);
    const granted = most(whole, amountOf(inUse, name) ?? 0n);
    const isNeeded = Object.hasOwn(asked, name) || ESSENTIAL.includes(name);
    if (granted > 0n || ESSENTIAL.includes(name)) resources[name] = format(name, granted);
    if (granted === 0n && want > 0n && isNeeded) exhausted.push(name);
    if (granted > 0n && granted < want) {
      shortfalls.push(`${name} ${resources[name]} of ${format(name, want)}`);
    }
  }
  if (exhausted.length === 0) return { resources, shortfalls };
  return {
    reason: 'OfferExhausted',
    message: `the provider has no ${formatList(exhausted)} left to offer; ask without it, or have its administrator raise spec.peering.offer`,
  };
}

/** Only bytes take a binary suffix. */
const format = (name: string, milli: bigint): string =>
  (name === 'cpu' || !DIVISIBLE.test(name)) && milli % 1000n === 0n
    ? String(milli / 1000n)
    : formatMilli(milli);

export const exceeds = (resources: Resources, bound: Resources): boolean =>
  Object.keys(resources).some(
    (name) => (amountOf(resources, name) ?? 0n) > (amountOf(bound, name) ?? 0n),
  );

/** `resources`, each raised to what `floor` has of it. */
export function atLeast(
  resources: Record<string, string>,
  floor: Resources,
): Record<string, string> {
  const raised = Object.keys(floor).flatMap((name) => {
    const amount = amountOf(floor, name) ?? 0n;
    return amount > (amountOf(resources, name) ?? 0n)
      ? [[name, format(name, amount)] as const]
      : [];
  });
  return { ...resources, ...Object.fromEntries(raised) };
}

export const describeResources = (resources: Resources): string =>
  Object.entries(resources)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, quantity]) => `${name} ${quantity}`)
    .join(', ');

export interface QuotaTerms {
  /** The names of all that the provider has, since what a quota leaves out is unlimited. */
  present: readonly string[];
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

/** The `hard` of the ResourceQuota that holds a namespace to a grant. */
export function quotaFor(grant: Record<string, string>, terms: QuotaTerms): Record<string, string> {
  const nothing = [...terms.present, 'storage'].filter(isResourceName).map((name) => [name, '0']);
  const all = { ...(Object.fromEntries(nothing) as Record<string, string>), ...grant };
  return {
    ...OBJECT_LIMITS,
    ...Object.fromEntries(Object.entries(all).map(([name, amount]) => [quotaName(name), amount])),
    'count/ingresses.networking.k8s.io': terms.hasIngress ? '100' : '0',
    'services.loadbalancers': terms.hasLoadBalancers ? '10' : '0',
    'services.nodeports': terms.hasLoadBalancers ? '50' : '0',
    ...(terms.enforceLimits && { 'limits.cpu': all.cpu, 'limits.memory': all.memory }),
    ...(terms.isCordoned && { pods: '0' }),
  };
}

/** The reverse, for a quota's `used`. */
export const resourcesInQuota = (used: Record<string, string> = {}): Resources =>
  Object.fromEntries(
    Object.entries(used)
      .filter(([name]) => name === 'pods' || name.startsWith('requests.'))
      .map(([name, amount]) => [name.replace(/^requests\./, ''), amount]),
  );
