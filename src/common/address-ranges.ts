import ipaddr from 'ipaddr.js';

export function overlaps(first: string, second: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.IPv4.parseCIDR(first), ipaddr.IPv4.parseCIDR(second)];
  return a.match(b, Math.min(aBits, bBits));
}

/** False if `address` is not an IPv4 address. */
export const contains = (range: string, address: string): boolean =>
  ipaddr.IPv4.isValidFourPartDecimal(address) && overlaps(`${address}/32`, range);

/** An IPv4 address as a number, for counting and comparing. */
export const numberOf = (address: string): number =>
  address.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);

export const addressAt = (position: number): string =>
  [24, 16, 8, 0].map((shift) => (position >>> shift) & 255).join('.');

/** The first and the last address of a subnet, neither of which a machine may have. */
export const endsOf = (subnet: string): [network: string, broadcast: string] => [
  ipaddr.IPv4.networkAddressFromCIDR(subnet).toString(),
  ipaddr.IPv4.broadcastAddressFromCIDR(subnet).toString(),
];

/** The subnets of one of three zones: public ones share the first quarter, private ones get one each. */
export const subnetRanges = (vpc: string, zone: number): { public: string; private: string } => ({
  public: slice(vpc, 4, zone),
  private: slice(vpc, 2, zone + 1),
});

function slice(range: string, extraBits: number, index: number): string {
  const [base, bits] = ipaddr.IPv4.parseCIDR(range);
  const start = numberOf(base.toString()) + index * 2 ** (32 - bits - extraBits);
  return `${addressAt(start)}/${bits + extraBits}`;
}
