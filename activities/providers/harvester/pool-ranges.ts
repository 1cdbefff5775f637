// Which addresses an IPPool has, by the rules of Harvester's own allocator.
import ipaddr from 'ipaddr.js';
import { addressAt, endsOf, numberOf } from '../../../src/common/address-ranges.ts';
import { Stalled } from '../../../src/common/failures.ts';
import type { IpPool } from './resources.ts';

/** One range of a pool, with its defaults filled in and its addresses as numbers. */
export interface PoolRange {
  first: number;
  last: number;
  /** It is never given out. A range of one address has none. */
  gateway?: number;
  prefixLength: number;
}

export function rangesOf({ metadata, spec }: IpPool): PoolRange[] {
  return spec.ranges.map(({ subnet, gateway, rangeStart, rangeEnd }) => {
    const addresses = [gateway, rangeStart, rangeEnd].flatMap((each) => each || []);
    if (
      !ipaddr.IPv4.isValidCIDRFourPartDecimal(subnet) ||
      !addresses.every((each) => ipaddr.IPv4.isValidFourPartDecimal(each))
    ) {
      throw new Stalled(
        'InvalidNetwork',
        `IPPool ${metadata.name} has a range that is not made of IPv4 addresses; correct it`,
      );
    }
    const [, prefixLength] = ipaddr.IPv4.parseCIDR(subnet);
    const [network, broadcast] = endsOf(subnet);
    const base = numberOf(network);
    if (prefixLength === 32) return { first: base, last: base, prefixLength };
    const bounds = [
      rangeStart ? numberOf(rangeStart) : base + 1,
      rangeEnd ? numberOf(rangeEnd) : numberOf(broadcast) - 1,
    ];
    return {
      first: Math.min(...bounds),
      last: Math.max(...bounds),
      gateway: gateway ? numberOf(gateway) : base + 1,
      prefixLength,
    };
  });
}

const spans = ({ first, last }: PoolRange, position: number | undefined): boolean =>
  position !== undefined && first <= position && position <= last;

export const rangeWith = (pool: IpPool, address: string): PoolRange | undefined =>
  rangesOf(pool).find((range) => spans(range, numberOf(address)));

export const sizeOfPool = (pool: IpPool): number =>
  rangesOf(pool).reduce(
    (sum, range) => sum + range.last - range.first + (spans(range, range.gateway) ? 0 : 1),
    0,
  );

/**
 * Like Harvester, it goes on after the address that was given last, so that one that was just released
 * rests for as long as possible. An address that the pool remembers for an earlier holder comes last.
 */
export function nextFreeAddress(pool: IpPool, avoided: ReadonlySet<string>): string | undefined {
  const { allocated = {}, allocatedHistory = {}, lastAllocated } = pool.status ?? {};
  let remembered: string | undefined;
  for (const address of addressesAfter(pool, lastAllocated ? numberOf(lastAllocated) : 0)) {
    if (address in allocated || avoided.has(address)) continue;
    if (!(address in allocatedHistory)) return address;
    remembered ??= address;
  }
  return remembered;
}

/** Every address of the pool once, wrapping round at its end. */
function* addressesAfter(pool: IpPool, start: number): Generator<string> {
  const ranges = rangesOf(pool).toSorted((a, b) => a.first - b.first);
  const parts = [
    ...ranges.map((range) => ({ ...range, first: Math.max(range.first, start + 1) })),
    ...ranges.map((range) => ({ ...range, last: Math.min(range.last, start) })),
  ];
  for (const { first, last, gateway } of parts) {
    for (let position = first; position <= last; position++) {
      if (position !== gateway) yield addressAt(position);
    }
  }
}
