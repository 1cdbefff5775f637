import { LRUCache } from 'lru-cache';
import { clusters, type Cluster } from '../src/api/cluster.ts';
import { DAY_MS } from '../src/domain/repair.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { MemberClients } from '../src/kube/members.ts';
import type { KubeObject, Resource } from '../src/kube/objects.ts';
import { SharedList } from '../src/kube/shared-list.ts';
import type { HubReader } from '../src/lifecycles/lifecycle.ts';
import type { KeyPair } from '../src/pki/certificates.ts';
import { VcenterLogins } from '../src/vcenter/logins.ts';
import { SpecLists } from './members/other-owners.ts';
import type { LastWrite } from './members/ownership.ts';

export interface Dependencies {
  hub: KubeClient;
  /** Live reads of the hub, in which lists of Clusters are shared. */
  reader: HubReader;
  fleet: SharedList<Cluster>;
  members: MemberClients;
  vcenters: VcenterLogins;
  specs: SpecLists;
  lastWritten: LRUCache<string, LastWrite>;
  /** The client of each cluster's etcd, by its CA, since making a key is slow. */
  etcdClients: LRUCache<string, Promise<KeyPair>>;
  /** The namespaces that may deliver anything anywhere. */
  adminNamespaces: readonly string[];
  /** Where etcd snapshots go in place of the hub. */
  snapshotFolder?: string;
}

const REMEMBERED_WRITES = 50_000;

export function createDependencies(
  hub: KubeClient,
  adminNamespaces: readonly string[],
  snapshotFolder?: string,
): Dependencies {
  const fleet = new SharedList(() => hub.list(clusters));
  const reader: HubReader = {
    get: (resource, key) => hub.get(resource, key),
    list: <T extends KubeObject>(resource: Resource<T>, within?: { namespace?: string }) =>
      (resource as Resource) === clusters
        ? (fleet.fresh() as Promise<T[]>)
        : hub.list(resource, within),
  };
  return {
    hub,
    reader,
    fleet,
    members: new MemberClients(hub),
    vcenters: new VcenterLogins(),
    specs: new SpecLists(hub),
    lastWritten: new LRUCache({ max: REMEMBERED_WRITES }),
    etcdClients: new LRUCache({ max: 5000, ttl: DAY_MS }),
    adminNamespaces,
    snapshotFolder,
  };
}
