// Chooses a proxy from the environment as Go does, and so as kubectl does. The libraries for Node
// differ from it: they ignore address ranges in NO_PROXY, and do not exempt loopback.
import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

interface Destination {
  host: string;
  port: string;
  /** Set if `host` is an IP address. */
  address?: Address;
}

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY give for a server, if any. */
export function proxyFromEnvironment(
  server: string,
  env: NodeJS.ProcessEnv = process.env,
): string | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const url = URL.parse(server);
  if (!url) return undefined;
  const isPlain = url.protocol === 'http:';
  const variable = isPlain ? 'HTTP_PROXY' : 'HTTPS_PROXY';
  const proxy = read(variable);
  if (!proxy) return undefined;

  const host = withoutBrackets(url.hostname);
  const destination = {
    host,
    port: url.port || (isPlain ? '80' : '443'),
    address: toAddress(host),
  };
  const exemptions = read('NO_PROXY').toLowerCase().split(',');
  if (isLoopback(destination) || exemptions.some((entry) => exempts(entry.trim(), destination))) {
    return undefined;
  }
  const proxyURL = proxy.includes('://') ? proxy : `http://${proxy}`;
  // The value is not quoted, because it may hold a password.
  if (!URL.canParse(proxyURL)) {
    throw new Error(`${variable} is not a URL; give it as http://host:port`);
  }
  return proxyURL;
}

const withoutBrackets = (host: string): string => host.replace(/^\[(.*)\]$/, '$1');

const toAddress = (host: string): Address | undefined =>
  ipaddr.IPv4.isValidFourPartDecimal(host) || ipaddr.IPv6.isValid(host)
    ? ipaddr.process(host)
    : undefined;

const isLoopback = ({ host, address }: Destination): boolean =>
  host === 'localhost' || address?.range() === 'loopback';

/** Whether one entry of NO_PROXY covers the destination. */
function exempts(entry: string, { host, port, address }: Destination): boolean {
  if (entry === '*') return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (!name || onlyPort !== port) return false;
  if (address) return toAddress(withoutBrackets(name))?.toString() === address.toString();
  // "example.com" covers that name and those below it. ".example.com" covers only those below it.
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}
