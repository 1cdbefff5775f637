// Lists of resource quantities, as slices ask for them and providers grant them.
import { MAX_RESOURCE_NAMES } from '../../api/constants.ts';
import { truncate } from '../../common/text.ts';
import { formatMilli, parseMilli } from '../../kube/quantity.ts';

/** Quantities by resource name. */
export type Resources = Record<string, string | number>;

const DIVISIBLE = /^(cpu|memory|(ephemeral-)?storage|hugepages-\d+[A-Za-z]*)$/;
const EXTENDED =
  /^(?!requests\.)[a-z0-9]([-a-z0-9.]{0,200}[a-z0-9])?\/[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

/** Whether a part of one unit can be granted, as with CPU and unlike with GPUs. */
export const isDivisible = (name: string): boolean => DIVISIBLE.test(name);

/** Whether pods can request this resource, so that a quota can limit it. */
export const isResourceName = (name: string): boolean =>
  name === 'pods' || DIVISIBLE.test(name) || EXTENDED.test(name);

/** In thousandths of a unit. Undefined if the list does not name the resource. */
export const amountOf = (resources: Resources, name: string): bigint | undefined =>
  Object.hasOwn(resources, name) ? parseMilli(String(resources[name])) : undefined;

/** Completes a sentence that begins with the name of the field. Undefined if the list is valid. */
export function whyInvalidResources(resources: Resources): string | undefined {
  const entries = Object.entries(resources);
  if (entries.length > MAX_RESOURCE_NAMES) {
    return `names ${entries.length} resources; name at most ${MAX_RESOURCE_NAMES}`;
  }
  for (const [name, quantity] of entries) {
    const text = String(quantity);
    if (!isResourceName(name)) {
      return `names ${JSON.stringify(truncate(name, 80))}, which is not a resource; use cpu, memory, pods, ephemeral-storage, storage, hugepages-SIZE or a name such as nvidia.com/gpu`;
    }
    const amount = parseMilli(text);
    if (amount === undefined) {
      return `gives ${name} as ${JSON.stringify(truncate(text, 30))}; give a quantity that is not negative, such as 4, 500m or 8Gi`;
    }
    if (!isDivisible(name) && amount % 1000n !== 0n) {
      return `gives ${name} as ${text}; give a whole number`;
    }
  }
  return undefined;
}

/** Only bytes take a binary suffix. */
export const formatAmount = (name: string, milli: bigint): string =>
  (name === 'cpu' || !isDivisible(name)) && milli % 1000n === 0n
    ? String(milli / 1000n)
    : formatMilli(milli);

/** Whether any quantity in `resources` is larger than in `bound`. */
export const exceeds = (resources: Resources, bound: Resources): boolean =>
  Object.keys(resources).some(
    (name) => (amountOf(resources, name) ?? 0n) > (amountOf(bound, name) ?? 0n),
  );

/** Raises each quantity in `resources` to at least the quantity in `floor`. */
export function atLeast(
  resources: Record<string, string>,
  floor: Resources,
): Record<string, string> {
  const raised = Object.keys(floor).flatMap((name) => {
    const amount = amountOf(floor, name) ?? 0n;
    return amount > (amountOf(resources, name) ?? 0n)
      ? [[name, formatAmount(name, amount)] as const]
      : [];
  });
  return { ...resources, ...Object.fromEntries(raised) };
}

export const describeResources = (resources: Resources): string =>
  Object.entries(resources)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, quantity]) => `${name} ${quantity}`)
    .join(', ');
