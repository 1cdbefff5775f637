import type { Problem } from '../../common/failures.ts';
import { formatList } from '../../common/text.ts';
import {
  amountOf,
  formatAmount,
  isDivisible,
  whyInvalidResources,
  type Resources,
} from './resources.ts';

export interface GrantRequest {
  requested: Resources;
  /** The class's quantities for resources that the slice does not request. */
  defaults: Resources;
  /** The most that the class allows one slice. */
  max: Resources;
  /** The most that all slices may hold together. */
  offer: Resources;
  /** The grants of all other slices. */
  others: readonly Resources[];
  /** What this slice's pods already use. A smaller grant would not free it. */
  inUse?: Resources;
}

export type GrantDecision = { resources: Record<string, string>; shortfalls: string[] } | Problem;

/** A slice that gets none of one of these cannot run a pod. */
const ESSENTIAL = ['cpu', 'memory', 'pods'];

const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

/** In thousandths: as much of one resource as the slice wants, the class allows and the other slices leave. */
function availableAmountOf(request: GrantRequest, name: string): bigint {
  const { requested, defaults, max, offer, others } = request;
  const want = amountOf({ ...defaults, ...requested }, name) ?? 0n;
  const taken = others.reduce((sum, other) => sum + (amountOf(other, name) ?? 0n), 0n);
  const free = larger((amountOf(offer, name) ?? 0n) - taken, 0n);
  return smaller(smaller(want, amountOf(max, name) ?? want), free);
}

/** The amounts that are available to a slice. They change with another grant only if that grant limits this slice. */
export function availableResourcesOf(request: GrantRequest): Resources {
  if (whyInvalidResources(request.requested)) return {};
  const names = Object.keys({ ...request.defaults, ...request.requested });
  return Object.fromEntries(
    names.map((name) => [name, formatAmount(name, availableAmountOf(request, name))]),
  );
}

/** Grants as much of a request as the class allows and the other slices have left. */
export function decideGrant(request: GrantRequest): GrantDecision {
  const { requested, defaults, inUse = {} } = request;
  const flaw = whyInvalidResources(requested);
  if (flaw) return { reason: 'InvalidResources', message: `spec.resources ${flaw}` };

  const wanted = { ...defaults, ...requested };
  const resources: Record<string, string> = {};
  const shortfalls: string[] = [];
  const exhausted: string[] = [];
  for (const name of new Set([...Object.keys(wanted), ...Object.keys(inUse)])) {
    const want = amountOf(wanted, name) ?? 0n;
    const allowed = availableAmountOf(request, name);
    const rounded = isDivisible(name) ? allowed : allowed - (allowed % 1000n);
    const granted = larger(rounded, amountOf(inUse, name) ?? 0n);
    const isNeeded = Object.hasOwn(requested, name) || ESSENTIAL.includes(name);
    if (granted > 0n || ESSENTIAL.includes(name)) resources[name] = formatAmount(name, granted);
    if (granted === 0n && want > 0n && isNeeded) exhausted.push(name);
    if (granted > 0n && granted < want) {
      shortfalls.push(`${name} ${resources[name]} of ${formatAmount(name, want)}`);
    }
  }
  if (exhausted.length === 0) return { resources, shortfalls };
  return {
    reason: 'OfferExhausted',
    message: `the provider has no ${formatList(exhausted)} left to offer; request none, or ask the provider's administrator to raise spec.peering.offer`,
  };
}
