import { clusters, stateOf, type Cluster } from '../api/cluster.ts';
import { distributions, type Distribution } from '../api/distribution.ts';
import { namedTargets, type Member, type Verdicts } from '../domain/delivery-plan.ts';
import { clusterConditions, inventoryAfter } from '../domain/delivery-status.ts';
import { isOpenTo } from '../domain/names.ts';
import { refOf, renderObjects } from '../domain/render.ts';
import type { Manifest } from '../kube/objects.ts';
import type { Lifecycle } from './lifecycle.ts';

export interface DistributionFacts {
  deploy: boolean;
  /** When deletion stops waiting for members, in milliseconds since the epoch. */
  abandonAt?: number;
  /** The clusters whose changes matter to this Distribution. */
  members: Member[];
}

export const toMember = (cluster: Cluster, namespace: string): Member => ({
  name: cluster.metadata.name,
  id: cluster.spec?.id,
  generation: cluster.metadata.generation,
  state: stateOf(cluster),
  isOpen: isOpenTo(namespace, cluster.spec?.allowedNamespaces),
  ownerNamespace: cluster.spec?.ownerNamespace,
});

export const objectsOf = ({ spec, metadata: { name, namespace = '' } }: Distribution): Manifest[] =>
  renderObjects(spec.resource, { name, namespace });

export const distributionLifecycle: Lifecycle<Distribution, DistributionFacts, Verdicts> = {
  kind: distributions,
  finalizers: ['distribution.finalizers.hextech.io'],

  async gather({ metadata, spec, status }, hub) {
    const named = new Set(namedTargets(spec.targets));
    const holders = new Set(status?.inventory?.clusters);
    const { deletionTimestamp, namespace = '' } = metadata;
    const isTarget = ({ name, state }: Member): boolean =>
      named.size > 0
        ? named.has(name)
        : spec.targets.all === true && (state === 'Approved' || state === 'Offline');
    // A former target matters only while it cannot be cleaned, so cleaning one wakes nothing.
    const matters = (member: Member): boolean =>
      (!deletionTimestamp && isTarget(member)) ||
      (holders.has(member.name) && member.state !== 'Approved');
    return {
      deploy: spec.deploy,
      abandonAt: deletionTimestamp
        ? Date.parse(deletionTimestamp) + spec.deletionTimeoutSeconds * 1000
        : undefined,
      members: (await hub.list(clusters))
        .map((cluster) => toMember(cluster, namespace))
        .filter(matters)
        .sort((a, b) => (a.name < b.name ? -1 : 1)),
    };
  },

  toStatus(distribution, { state, reason, details: verdicts }, now) {
    const status = { ...distribution.status, phase: state, reason };
    if (!verdicts) return status;
    return {
      ...status,
      conditions: clusterConditions(verdicts, status.conditions, now),
      inventory: inventoryAfter(verdicts, status.inventory, () =>
        objectsOf(distribution).map(refOf),
      ),
    };
  },

  lastReport: ({ status }) =>
    status?.phase && {
      state: status.phase,
      reason: status.reason ?? '',
      message: status.message ?? '',
    },
};
