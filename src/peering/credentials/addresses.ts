import ipaddr from 'ipaddr.js';

/** Hosts outside the link-local ranges at which clouds serve a machine's own credentials. */
const METADATA_HOSTS =
  /^(metadata(\.google\.internal|\.goog)?|instance-data(\.ec2\.internal)?|100\.100\.100\.200|fd00:ec2::254)\.?$/;
const REFUSED_RANGES = ['linkLocal', 'unspecified', 'multicast', 'broadcast'];

/** Liqo accepts an address that has no scheme. */
export const withScheme = (address: string): string =>
  address.includes('://') ? address : `https://${address}`;

function isAllowed(address: string, schemes: string[]): boolean {
  const url = URL.parse(address);
  if (!url || !schemes.includes(url.protocol) || url.search || url.hash || /\s/.test(address)) {
    return false;
  }
  const host = url.hostname.replaceAll(/^\[|\]$/g, '');
  const ip = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  return (
    !METADATA_HOSTS.test(ip?.toString() ?? host) && !(ip && REFUSED_RANGES.includes(ip.range()))
  );
}

/**
 * A peer chooses these addresses, and the hub connects to them. The result begins with the name of
 * the field. It does not quote the address, which may contain a password.
 */
export function whyInvalidAddress({
  server,
  proxyURL,
}: {
  server?: string;
  proxyURL?: string;
}): string | undefined {
  const restriction = 'and must not be a link-local or metadata address';
  if (server !== undefined && (!isAllowed(server, ['https:']) || server.includes('@'))) {
    return `apiServer must be https://host:port, ${restriction}`;
  }
  return proxyURL && !isAllowed(proxyURL, ['http:', 'https:'])
    ? `proxyURL must be http://host:port, ${restriction}`
    : undefined;
}
