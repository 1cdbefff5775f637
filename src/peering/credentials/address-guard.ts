// A peer chooses an address, and the hub connects to it. A name is checked in the very lookup whose answer
// the socket uses, so it cannot give one answer to the check and another to the connection.
import { lookup as systemLookup, type LookupAddress, type LookupAllOptions } from 'node:dns';
import { Stalled } from '../../common/failures.ts';
import type { Endpoint } from '../../kube/transport.ts';
import { hostOf, isForbiddenHost, isLoopbackHost } from './addresses.ts';

export type Resolver = (
  name: string,
  options: LookupAllOptions,
  done: (error: NodeJS.ErrnoException | null, addresses: LookupAddress[]) => void,
) => void;

export interface GuardOptions {
  /** Names where the endpoint comes from, in errors. */
  source: string;
  /** How the hub reaches the cluster that chose the endpoint. An administrator has set this. */
  chosenBy: Pick<Endpoint, 'server' | 'proxyURL'>;
  resolve?: Resolver;
}

/**
 * The same endpoint, but its connections go to no link-local or metadata address. They go to the hub's own
 * machine only if the cluster that chose the endpoint is on that machine too.
 */
export function withAddressGuard(
  endpoint: Endpoint,
  { source, chosenBy, resolve = systemLookup }: GuardOptions,
): Endpoint {
  const allowsLoopback = !chosenBy.proxyURL && isLoopbackHost(hostOf(chosenBy.server));
  const describeRefused = (host: string): string | undefined => {
    if (isForbiddenHost(host)) return 'a link-local or metadata address';
    return isLoopbackHost(host) && !allowsLoopback ? "the hub's own loopback address" : undefined;
  };
  // Behind a proxy, the hub connects only to the proxy, and the proxy resolves the server's name.
  const field = endpoint.proxyURL ? 'proxyURL' : 'apiServer';
  const remedy = 'give an address at which the provider can be reached from other machines';

  // A socket makes no lookup for an IP address.
  const refused = describeRefused(hostOf(endpoint.proxyURL || endpoint.server));
  if (refused) {
    throw new Stalled('InvalidAddress', `in ${source}, ${field} is ${refused}; ${remedy}`);
  }

  return {
    ...endpoint,
    lookup: (name, options, done) =>
      resolve(name, { ...options, all: true }, (error, addresses) => {
        if (error) return done(error, []);
        // A socket may try any of the addresses, so one that is refused spoils them all.
        const found = addresses.map(({ address }) => describeRefused(address)).find(Boolean);
        const [first] = addresses;
        if (found || !first) {
          const cause = `in ${source}, ${field} resolves to ${found ?? 'no address'}; ${remedy}`;
          return done(new Error(cause), []);
        }
        return options.all ? done(null, addresses) : done(null, first.address, first.family);
      }),
  };
}
