import { recordedClusterIdentityOf } from '../../src/api/cluster-identity.ts';
import type { Cluster } from '../../src/api/cluster.ts';
import { registeredName } from '../../src/api/names.ts';
import type { ProvisionedCluster } from '../../src/api/provisioned-cluster.ts';
import type {
  IdentifiedCluster,
  ObservedClusterIdentity,
} from '../../src/members/identity/cluster-identity.ts';
import { identifiedClustersIn } from './probe.ts';

/** The hub's Clusters, arranged so that no question about one of them has to go through all. */
export class FleetIndex {
  readonly #clusters = new Map<string, Cluster>();
  /** The names of the Clusters that have this UID, endpoint or id. */
  readonly #namesByMark = new Map<string, Set<string>>();
  /** By the name of the Cluster. */
  readonly #provisioned = new Map<string, ProvisionedCluster>();

  get clusters(): ReadonlyMap<string, Cluster> {
    return this.#clusters;
  }

  update(name: string, cluster: Cluster | undefined): void {
    for (const mark of marksOf(this.#clusters.get(name))) {
      const names = this.#namesByMark.get(mark);
      names?.delete(name);
      if (names?.size === 0) this.#namesByMark.delete(mark);
    }
    if (cluster) this.#clusters.set(name, cluster);
    else this.#clusters.delete(name);
    for (const mark of marksOf(cluster)) {
      this.#namesByMark.set(mark, (this.#namesByMark.get(mark) ?? new Set<string>()).add(name));
    }
  }

  updateProvisioned(
    before: ProvisionedCluster | undefined,
    after: ProvisionedCluster | undefined,
  ): void {
    const { metadata } = after ?? before ?? {};
    if (!metadata) return;
    const name = registeredName(metadata.name, metadata.namespace);
    if (after) this.#provisioned.set(name, after);
    else this.#provisioned.delete(name);
  }

  /** Undefined unless Slipway built the member. */
  provisionedAs(name: string): ProvisionedCluster | undefined {
    return this.#provisioned.get(name);
  }

  /** The only Clusters that can be the same cluster as this one, by what it has on record or was just `observed` to be. */
  resembling(cluster: Cluster, observed?: ObservedClusterIdentity): IdentifiedCluster[] {
    const marks = [...marksOf(cluster), observed?.uid, observed?.endpoint, cluster.spec?.id];
    const names = new Set(marks.flatMap((mark = '') => [...(this.#namesByMark.get(mark) ?? [])]));
    return identifiedClustersIn([...names].flatMap((name) => this.#clusters.get(name) ?? []));
  }
}

function marksOf(cluster: Cluster | undefined): string[] {
  const { uid, endpoint, specId } = (cluster && recordedClusterIdentityOf(cluster)) ?? {};
  return [uid, endpoint, specId].flatMap((mark) => mark || []);
}
