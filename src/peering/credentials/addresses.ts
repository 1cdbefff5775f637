import ipaddr from 'ipaddr.js';

/** Where clouds serve a machine's own credentials, apart from the link-local ranges. */
const METADATA_NAMES =
  /^(metadata(\.google\.internal|\.goog)?|instance-data(\.ec2\.internal)?)\.?$/;
const METADATA_RANGES = [
  '100.100.100.200/32', // Alibaba Cloud
  '168.63.129.16/32', // Azure
  '192.0.0.192/32', // Oracle Cloud
  'fd00:ec2::/64', // AWS
  'fd20:ce::254/128', // Google Cloud
].map((range) => ipaddr.parseCIDR(range));
const REFUSED_RANGES = ['linkLocal', 'unspecified', 'multicast', 'broadcast'];

/** An IPv6 address that stands for an IPv4 address, on this machine or through NAT64, is judged as that address. */
function parseAddress(text: string): ipaddr.IPv4 | ipaddr.IPv6 {
  const ip = ipaddr.process(text);
  return ip.range() === 'rfc6052' ? ipaddr.fromByteArray(ip.toByteArray().slice(-4)) : ip;
}

/** `host` is a name or an IP address. */
export function isForbiddenHost(host: string): boolean {
  if (!ipaddr.isValid(host)) return METADATA_NAMES.test(host);
  const ip = parseAddress(host);
  return (
    REFUSED_RANGES.includes(ip.range()) ||
    METADATA_RANGES.some((range) => range[0].kind() === ip.kind() && ip.match(range))
  );
}

export const isLoopbackHost = (host: string): boolean =>
  ipaddr.isValid(host) ? parseAddress(host).range() === 'loopback' : /^localhost\.?$/.test(host);

/** Without the brackets of an IPv6 address. */
export const hostOf = (address: string | URL): string =>
  new URL(address).hostname.replaceAll(/^\[|\]$/g, '');

/** Liqo accepts an address that has no scheme. */
export const withScheme = (address: string): string =>
  address.includes('://') ? address : `https://${address}`;

function isAllowed(address: string, schemes: string[]): boolean {
  const url = URL.parse(address);
  if (!url || !schemes.includes(url.protocol) || url.search || url.hash || /\s/.test(address)) {
    return false;
  }
  return !isForbiddenHost(hostOf(url));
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
