import { blockerOf, clusters, stateOf } from '../../api/cluster.ts';
import { incumbent } from '../../api/liqo-names.ts';
import { annotations } from '../../api/names.ts';
import { peerings, type Peering, type PeeringStatus } from '../../api/peering.ts';
import { reportFromConditions, type Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import { credentialsVersionOf } from '../../members/access/member-clients.ts';
import type { Lifecycle } from '../../runtime/lifecycle.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { identityStanding, slicesStanding, tenantStanding } from './peering-progress.ts';

export type Role = 'consumer' | 'provider';

export interface Party {
  name: string;
  /** Why nothing can be done in it now. */
  trouble?: string;
  isRegistered: boolean;
  version?: string;
}

export interface PeeringInputs extends Record<Role, Party> {
  /** Another Peering that has the same two clusters. */
  rival?: string;

  /** When unpeering stops waiting. */
  abandonAt?: number;
}

export type PeeringDetails = Pick<
  PeeringStatus,
  'kubeconfigSecret' | 'expiresAt' | 'slices' | 'observedMembers'
>;

const FINALIZER = 'slipway.dev/unpeer';

export const peeringLifecycle: Lifecycle<Peering, PeeringInputs, PeeringDetails> = {
  kind: peerings,
  keepsStatusFor: () => 'any spec',
  finalizers: [FINALIZER],
  approval: ({ metadata }) => metadata.annotations?.[annotations.renew] ?? '',
  needsNoFinalizer: ({ rival }) => rival !== undefined,
  waitsForDate: ({ status }) =>
    reportFromConditions(status?.conditions)?.reason === 'CredentialNotWorking',

  async readInputs({ metadata, spec }, hub) {
    const [consumer, provider, all] = await Promise.all([
      partyOf(hub, spec.consumer),
      partyOf(hub, spec.provider),
      hub.list(peerings),
    ]);
    const first = incumbent(
      all.filter(
        (other) => other.spec.consumer === spec.consumer && other.spec.provider === spec.provider,
      ),
      ({ status }) => status?.consumer !== undefined,
    );
    return {
      consumer,
      provider,
      rival: first?.metadata.name === metadata.name ? undefined : first?.metadata.name,
      abandonAt: metadata.deletionTimestamp
        ? Date.parse(metadata.deletionTimestamp) + spec.deletionTimeoutSeconds * 1000
        : undefined,
    };
  },

  async findDrift(peering, caches) {
    const { spec, status: { consumer, provider, observedMembers } = {} } = peering;
    if (!consumer || !provider || !observedMembers) return undefined;
    const sides = {
      consumer: { id: consumer.clusterID, member: caches.member(spec.consumer) },
      provider: { id: provider.clusterID, member: caches.member(spec.provider) },
    };
    const marks = {
      tenant: (await tenantStanding(sides)).mark,
      identity: observedMembers.identity && (await identityStanding(sides)).mark,
      slices: observedMembers.slices && (await slicesStanding(sides, peering)).mark,
    };
    return digest(marks) === digest(observedMembers) ? undefined : digest([marks, observedMembers]);
  },

  toStatus: ({ status }, report: Report<PeeringDetails>) => ({
    ...status,
    observedMembers: undefined,
    ...report.details,
  }),
};

async function partyOf(hub: ObjectReader, name: string): Promise<Party> {
  const cluster = await hub.get(clusters, { name });
  if (!cluster) {
    return {
      name,
      isRegistered: false,
      trouble: 'is not registered; correct the name, or run "slipway join"',
    };
  }
  const blocker = blockerOf(cluster);
  const troubles = {
    Approved: undefined,
    Offline: 'is offline',
    Pending: `is not approved; run "slipway approve cluster/${name}"`,
    Rejected: `is rejected; run "slipway approve cluster/${name}"`,
  };
  return {
    name,
    isRegistered: true,
    trouble: blocker ? `cannot be used: ${blocker.message}` : troubles[stateOf(cluster)],
    version: credentialsVersionOf(cluster),
  };
}
