import ipaddr from 'ipaddr.js';

/** Where clouds serve a machine's own credentials, besides the link-local ranges. */
const METADATA_HOSTS =
  /^(metadata(\.google\.internal|\.goog)?|instance-data(\.ec2\.internal)?|100\.100\.100\.200|fd00:ec2::254)\.?$/;
const REFUSED_RANGES = ['linkLocal', 'unspecified', 'multicast', 'broadcast'];

/** Liqo takes an address without its scheme. */
export const withScheme = (address: string): string =>
  address.includes('://') ? address : `https://${address}`;

function isDialable(address: string, schemes: string[]): boolean {
  const url = URL.parse(address);
  if (!url || !schemes.includes(url.protocol) || url.search || url.hash || /\s/.test(address)) {
    return false;
  }
  const host = url.hostname.replaceAll(/^\[|\]$/g, '');
  const ip = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  return (
    !METADATA_HOSTS.test(ip?.toString() ?? host) && !REFUSED_RANGES.includes(ip?.range() ?? '')
  );
}

/** A peer chooses these, and the hub dials them. Neither is quoted, since it may hold a password. */
export function addressFault({
  server,
  proxyURL,
}: {
  server?: string;
  proxyURL?: string;
}): string | undefined {
  const exception = 'and not a link-local or metadata address';
  if (server !== undefined && (!isDialable(server, ['https:']) || server.includes('@'))) {
    return `apiServer must be https://host:port, ${exception}`;
  }
  return proxyURL && !isDialable(proxyURL, ['http:', 'https:'])
    ? `proxyURL must be http://host:port, ${exception}`
    : undefined;
}
