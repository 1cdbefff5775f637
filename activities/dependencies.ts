import { LRUCache } from 'lru-cache';
import { DAY_MS } from '../src/common/time.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { MemberClients } from '../src/members/access/member-clients.ts';
import { withFleetFrom } from '../src/runtime/readers.ts';
import type { ClusterDependencies } from './clusters/dependencies.ts';
import { SnapshotSlots } from './clusters/snapshot-slots.ts';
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
  return {
    hub,
    reader: withFleetFrom(hub, () => fleet.current()),
    lastSeen: new LastSeen(),
    fleet,
    members: new MemberClients(hub),
    platformClients: new PlatformClients(),
    specs: new SpecLists(hub),
    teamNamespaces: new TeamNamespaces(),
    lastWritten: new LRUCache({ max: REMEMBERED_WRITES }),
    etcdCertificates: new LRUCache({ max: 5000, ttl: DAY_MS }),
    snapshotSlots: new SnapshotSlots(),
    adminNamespaces,
    snapshotFolder,
  };
}
