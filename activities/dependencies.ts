import { LRUCache } from 'lru-cache';
import { clusters, type Cluster } from '../src/api/cluster.ts';
import type { KubeClient } from '../src/kube/client.ts';
import { MemberClients } from '../src/kube/members.ts';
import type { KubeObject, Resource } from '../src/kube/objects.ts';
import { SharedList } from '../src/kube/shared-list.ts';
import type { HubReader } from '../src/lifecycles/lifecycle.ts';
import { VcenterLogins } from '../src/vcenter/logins.ts';

export interface Dependencies {
  hub: KubeClient;
  /** Live reads of the hub, in which lists of Clusters are shared. */
  reader: HubReader;
  fleet: SharedList<Cluster>;
  members: MemberClients;
  vcenters: VcenterLogins;
  lastWritten: LRUCache<string, string>;
  /** The namespaces that may deliver anything anywhere. */
  adminNamespaces: readonly string[];
}

const REMEMBERED_WRITES = 50_000;

export function createDependencies(
  hub: KubeClient,
  adminNamespaces: readonly string[],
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
    lastWritten: new LRUCache({ max: REMEMBERED_WRITES }),
    adminNamespaces,
  };
}
