// What peering adds to the lifecycle of a Cluster.
import type { Cluster } from '../../api/cluster.ts';
import type { CacheReaders } from '../../runtime/readers.ts';
import { listUnansweredNonces } from './nonces.ts';
import { fetchPeerScope } from './scope.ts';

/** The versions of the nonce Secrets that wait for an answer in a member that is open to peers. */
export async function findNonceDrift(
  { metadata: { name }, spec }: Cluster,
  caches: CacheReaders,
): Promise<string | undefined> {
  if (!spec?.peering?.enabled) return undefined;
  const member = caches.member(name);
  if (!(await fetchPeerScope(caches.hub, { cluster: name, reader: member }))) return undefined;
  const { toFill, toSign } = await listUnansweredNonces(member);
  const versions = [...toFill, ...toSign].map(({ metadata }) => `${metadata.resourceVersion}`);
  return versions.length > 0 ? versions.sort().join() : undefined;
}
