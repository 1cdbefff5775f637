import { blockerOf, clusters, stateOf } from '../api/cluster.ts';
import { peerings, type Peering, type PeeringStatus } from '../api/peering.ts';
import { digest } from '../digest.ts';
import { incumbent } from '../domain/liqo.ts';
import { annotations } from '../domain/names.ts';
import { conditionsFor, reportIn, type Report } from '../domain/status.ts';
import { credentialsVersion } from '../kube/members.ts';
import { identityStanding, slicesStanding, tenantStanding } from '../peering/standings.ts';
import type { HubReader, Lifecycle } from './lifecycle.ts';

export type Role = 'consumer' | 'provider';

export interface Party {
  name: string;
  /** Why nothing can be done in it now. */
  trouble?: string;
  isRegistered: boolean;
  version?: string;
}

export interface PeeringFacts extends Record<Role, Party> {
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

export const peeringLifecycle: Lifecycle<Peering, PeeringFacts, PeeringDetails> = {
  kind: peerings,
  keepsStatusFor: () => 'any spec',
  finalizers: [FINALIZER],
  approval: ({ metadata }) => metadata.annotations?.[annotations.renew] ?? '',
  isDormant: ({ rival }) => rival !== undefined,
  awaitsDate: ({ status }) => reportIn(status?.conditions)?.reason === 'CredentialNotWorking',

  async gather({ metadata, spec }, hub) {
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

  async driftIn(peering, lookout) {
    const { spec, status: { consumer, provider, observedMembers } = {} } = peering;
    if (!consumer || !provider || !observedMembers) return undefined;
    const sides = {
      consumer: { id: consumer.clusterID, member: lookout.member(spec.consumer) },
      provider: { id: provider.clusterID, member: lookout.member(spec.provider) },
    };
    const marks = {
      tenant: (await tenantStanding(sides)).mark,
      identity: observedMembers.identity && (await identityStanding(sides)).mark,
      slices: observedMembers.slices && (await slicesStanding(sides, peering)).mark,
    };
    return digest(marks) === digest(observedMembers) ? undefined : digest([marks, observedMembers]);
  },

  toStatus: ({ metadata, status }, report: Report<PeeringDetails>, now) => ({
    ...status,
    observedMembers: undefined,
    ...report.details,
    conditions: conditionsFor(report, status?.conditions, { ...metadata, now }),
  }),

  lastReport: (peering) => reportIn(peering.status?.conditions),
};

async function partyOf(hub: HubReader, name: string): Promise<Party> {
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
    version: credentialsVersion(cluster),
  };
}
