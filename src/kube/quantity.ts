const MILLI = 1000n;
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL_EXPONENTS: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const QUANTITY = /^\+?(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
/** Arithmetic on a longer number takes more than linear time. The largest that Kubernetes stores has 19 digits. */
const MAX_QUANTITY_LENGTH = 64;

/** A non-negative Kubernetes quantity in thousandths, rounded up; undefined if it is not one. */
export function parseMilli(quantity: string): bigint | undefined {
  const match = quantity.length > MAX_QUANTITY_LENGTH ? null : QUANTITY.exec(quantity);
  if (!match) return undefined;
  const [, whole = '', fraction = '', binary = '', decimal = '', exponent = '0'] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(binary) + 1) * MILLI;
  const power = (DECIMAL_EXPONENTS[decimal] ?? Number(exponent)) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

/** False for what is not a quantity. */
export const isAtLeast = (quantity: string, least: string): boolean =>
  (parseMilli(quantity) ?? -1n) >= (parseMilli(least) ?? 0n);

/** Exact, and with a binary suffix where one fits. */
export function formatMilli(milli: bigint): string {
  if (milli % MILLI !== 0n) return `${milli}m`;
  let amount = milli / MILLI;
  let suffix = '';
  for (const larger of BINARY) {
    if (amount === 0n || amount % 1024n !== 0n) break;
    amount /= 1024n;
    suffix = larger;
  }
  return `${amount}${suffix}`;
}

/** Adds up resource lists, such as the capacities of nodes. */
export function sumResources(lists: Record<string, string>[]): Record<string, string> {
  const totals = new Map<string, bigint>();
  for (const [name, quantity] of lists.flatMap((list) => Object.entries(list))) {
    totals.set(name, (totals.get(name) ?? 0n) + (parseMilli(quantity) ?? 0n));
  }
  return Object.fromEntries([...totals].map(([name, total]) => [name, formatMilli(total)]));
}
