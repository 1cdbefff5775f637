import { identityProblemOf, clusters, stateOf, type ClusterState } from '../../api/cluster.ts';
import { pickActive } from '../../api/liqo-names.ts';
import { peerings, type Peering } from '../../api/peering.ts';
import { digest } from '../../common/digest.ts';
import { credentialsVersionOf } from '../../members/access/member-clients.ts';
import type { CacheReaders, ObjectReader } from '../../runtime/readers.ts';
import { fetchLiqoVersion } from '../peers/liqo-version.ts';
import type { PeerRole } from '../peers/scope.ts';
import { observeIdentity, observeSlices, observeTenant } from './observed-state.ts';

export interface PeerClusterInputs {
  name: string;
  /** Absent if no Cluster has this name. */
  state?: ClusterState;
  /** Why Slipway may not use the cluster, apart from its state. */
  identityProblemReason?: string;
  credentialsVersion?: string;
}

export interface PeeringInputs extends Record<PeerRole, PeerClusterInputs> {
  /** The name of another Peering of the same two clusters that takes precedence. */
  duplicateOf?: string;
  deletionTimestamp?: string;
  deletionTimeoutSeconds: number;
}

export async function readPeeringInputs(
  { metadata, spec }: Peering,
  hub: ObjectReader,
): Promise<PeeringInputs> {
  const [consumer, provider, all] = await Promise.all([
    readPeerCluster(hub, spec.consumer),
    readPeerCluster(hub, spec.provider),
    hub.list(peerings),
  ]);
  const active = pickActive(
    all.filter(
      (other) => other.spec.consumer === spec.consumer && other.spec.provider === spec.provider,
    ),
    ({ status }) => status?.consumer !== undefined,
  );
  return {
    consumer,
    provider,
    duplicateOf: active?.metadata.name === metadata.name ? undefined : active?.metadata.name,
    deletionTimestamp: metadata.deletionTimestamp,
    deletionTimeoutSeconds: spec.deletionTimeoutSeconds,
  };
}

async function readPeerCluster(hub: ObjectReader, name: string): Promise<PeerClusterInputs> {
  const cluster = await hub.get(clusters, { name });
  if (!cluster) return { name };
  return {
    name,
    state: stateOf(cluster),
    identityProblemReason: identityProblemOf(cluster)?.reason,
    credentialsVersion: credentialsVersionOf(cluster),
  };
}

/** A Peering has drifted if a part that its workflow has reached is not as the workflow last saw it, or the provider's Liqo has another version. */
export async function findPeeringDrift(
  peering: Peering,
  caches: CacheReaders,
): Promise<string | undefined> {
  const { spec, status: { consumer, provider, observedMembers: recorded } = {} } = peering;
  if (!consumer || !provider || !recorded) return undefined;
  const readers = {
    consumer: { ...consumer, member: caches.member(spec.consumer) },
    provider: { ...provider, member: caches.member(spec.provider) },
  };
  const current = {
    tenant: (await observeTenant(readers)).fingerprint,
    identity: recorded.identity && (await observeIdentity(readers)).fingerprint,
    slices: recorded.slices && (await observeSlices(readers, peering)).fingerprint,
  };
  const cluster =
    provider.answeredBy === 'Liqo' && (await caches.hub.get(clusters, { name: spec.provider }));
  const liqoVersion = cluster
    ? await fetchLiqoVersion(readers.provider.member, cluster)
    : undefined;
  const isUnchanged = digest(current) === digest(recorded) && liqoVersion === provider.liqoVersion;
  return isUnchanged ? undefined : digest({ current, recorded, liqoVersion });
}
