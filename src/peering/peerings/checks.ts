// The checks that a Peering's activities make on objects that they have read live.
import { identityProblemOf, stateOf, type Cluster } from '../../api/cluster.ts';
import type { Tenant } from '../../api/liqo.ts';
import type { Peer } from '../../api/peering-settings.ts';
import type { Peering } from '../../api/peering.ts';
import type { Problem } from '../../common/failures.ts';
import { keyText } from '../../kube/objects.ts';
import { whyInvalidAddress, withScheme } from '../credentials/addresses.ts';
import { bytesOf } from '../credentials/base64.ts';
import { decodePublicKey, keyFingerprintOf } from '../credentials/keys.ts';
import { consumerOf } from '../peers/lookups.ts';
import { isCreatedBy } from './marks.ts';

/** The cluster IDs and the consumer's key. They are fixed for the life of a Peering. */
export interface PeerRecord {
  consumer: Peer;
  provider: Peer;
  keyFingerprint: string;
}

/** Why a Peering cannot work in this cluster now, and what to do about it. */
export function whyUnavailable(name: string, cluster: Cluster | undefined): string | undefined {
  if (!cluster) return `Cluster ${name} is not registered; correct the name, or run "slipway join"`;
  const identityProblem = identityProblemOf(cluster);
  if (identityProblem) return `Cluster ${name} cannot be used: ${identityProblem.message}`;
  const approve = `run "slipway approve cluster/${name}"`;
  return {
    Approved: undefined,
    Offline: `Cluster ${name} is offline`,
    Pending: `Cluster ${name} is not approved; ${approve}`,
    Rejected: `Cluster ${name} is rejected; ${approve}`,
  }[stateOf(cluster)];
}

export function findAddressProblem({ spec }: Peering): Problem | undefined {
  const flaw = whyInvalidAddress({
    server: spec.apiServer && withScheme(spec.apiServer),
    proxyURL: spec.proxyURL,
  });
  return flaw ? { reason: 'InvalidAddress', message: `spec.${flaw}` } : undefined;
}

/** A provider that runs Liqo would ignore the fields that override a credential's contents. */
export function findOverrideProblem(
  { spec }: { spec: Partial<Peering['spec']> },
  provider: Peer,
): Problem | undefined {
  const overrides = (['apiServer', 'caData', 'certificateLifetimeSeconds'] as const)
    .filter((field) => spec[field])
    .map((field) => `spec.${field}`);
  if (provider.answeredBy === 'Slipway' || overrides.length === 0) return undefined;
  return {
    reason: 'AnsweredByLiqo',
    message: `Cluster ${spec.provider} runs Liqo, which decides what goes into a credential; remove ${overrides.join(', ')}, and configure Liqo instead`,
  };
}

export function findPeerRecordProblem(
  { status }: Peering,
  { consumer, provider, keyFingerprint }: PeerRecord,
): Problem | undefined {
  if (consumer.clusterID === provider.clusterID) {
    return {
      reason: 'InvalidClusterID',
      message: `Both clusters have the ID ${consumer.clusterID}; name two different clusters, or give one another spec.peering.clusterID before it first peers`,
    };
  }
  if (!status?.consumer) return undefined;
  const isUnchanged =
    status.consumer.clusterID === consumer.clusterID &&
    status.provider?.clusterID === provider.clusterID &&
    status.keyFingerprint === keyFingerprint;
  if (isUnchanged) return undefined;
  return {
    reason: 'PeerChanged',
    message:
      "A cluster's ID or the consumer's key has changed since the handshake; restore it, or delete this Peering and apply it again",
  };
}

/** A Peering takes over a Tenant that someone else created only if that Tenant has the consumer's key. */
export function findTakeoverProblem(peering: Peering, tenant: Tenant): Problem | undefined {
  if (isCreatedBy(peering, tenant)) return undefined;
  const key = decodePublicKey(bytesOf(tenant.spec?.publicKey));
  if (key && keyFingerprintOf(key) === peering.status?.keyFingerprint) return undefined;
  return {
    reason: 'TenantExists',
    message: `Cluster ${peering.spec.provider} has Tenant ${keyText(tenant.metadata)} for the ID ${consumerOf(tenant)}, without this consumer's key; delete that Tenant, then run "slipway retry"`,
  };
}
