import ipaddr from 'ipaddr.js';

export function overlaps(first: string, second: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.IPv4.parseCIDR(first), ipaddr.IPv4.parseCIDR(second)];
  return a.match(b, Math.min(aBits, bBits));
}

/** The subnets of one of three zones: public ones share the first quarter, private ones get one each. */
export const subnetRanges = (vpc: string, zone: number): { public: string; private: string } => ({
  public: slice(vpc, 4, zone),
  private: slice(vpc, 2, zone + 1),
});

function slice(range: string, extraBits: number, index: number): string {
  const [base, bits] = ipaddr.IPv4.parseCIDR(range);
  const start =
    base.octets.reduce((sum, octet) => sum * 256 + octet) + index * 2 ** (32 - bits - extraBits);
  return `${[24, 16, 8, 0].map((shift) => (start >>> shift) & 255).join('.')}/${bits + extraBits}`;
}
