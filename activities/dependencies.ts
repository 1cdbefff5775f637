import { LRUCache } from 'lru-cache';
import { clusters } from '../src/api/cluster.ts';
import { DAY_MS } from '../src/common/time.ts';
import type { KubeClient } from '../src/kube/client.ts';
import type { KubeObject, Resource } from '../src/kube/objects.ts';
import { MemberClients } from '../src/members/access/member-clients.ts';
import type { ObjectReader } from '../src/runtime/readers.ts';
import type { ClusterDependencies } from './clusters/dependencies.ts';
import type { DeliveryDependencies } from './delivery/dependencies.ts';
import { SpecLists } from './delivery/other-owners.ts';
import { TeamNamespaces } from './delivery/teams/team-namespace.ts';
import { Fleet } from './members/fleet.ts';
import { PlatformClients } from './providers/platform-clients.ts';
import { LastSeen } from './runtime/last-seen.ts';

export type AllDependencies = DeliveryDependencies & ClusterDependencies;

const REMEMBERED_WRITES = 50_000;

/** The clients and caches that the activities of one worker share. */
export function createDependencies(
  hub: KubeClient,
  adminNamespaces: readonly string[],
  snapshotFolder?: string,
): AllDependencies {
  const fleet = new Fleet(hub);
  const reader: ObjectReader = {
    get: (resource, key) => hub.get(resource, key),
    list: <T extends KubeObject>(resource: Resource<T>, within?: { namespace?: string }) =>
      (resource as Resource) === clusters
        ? (fleet.current() as Promise<T[]>)
        : hub.list(resource, within),
  };
  return {
    hub,
    reader,
    lastSeen: new LastSeen(),
    fleet,
    members: new MemberClients(hub),
    platformClients: new PlatformClients(),
    specs: new SpecLists(hub),
    teamNamespaces: new TeamNamespaces(),
    lastWritten: new LRUCache({ max: REMEMBERED_WRITES }),
    etcdCertificates: new LRUCache({ max: 5000, ttl: DAY_MS }),
    adminNamespaces,
    snapshotFolder,
  };
}
