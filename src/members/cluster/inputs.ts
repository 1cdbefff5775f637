import { stateOf, type Cluster, type ClusterState } from '../../api/cluster.ts';
import { infrastructures } from '../../api/infrastructure.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import type { Problem } from '../../common/failures.ts';
import { secretVersions, type ObjectReader } from '../../runtime/readers.ts';
import { OWN_INFRASTRUCTURE } from '../infrastructure/names.ts';
import { placementLabels } from '../infrastructure/placement-labels.ts';
import { hasCurrentBackupAnnotations } from './backup-annotations.ts';

/** The fields of status in which the monitor records what is wrong with a member. */
export interface ProbeProblems {
  probeError?: string;
  identityConflict?: Problem;
}

export interface MemberInputs {
  state: ClusterState;
  /** Whether a probe has ever succeeded. The time is left out, since it changes with every probe. */
  hasAnswered: boolean;
  /** A digest of `ProbeProblems`. Absent if there is none. */
  probeProblemsDigest?: string;
  /** Whether the member is Offline and its failover clock does not run. */
  isFailoverSuspended: boolean;
  /** The `resourceVersion` of the Secret that holds the credentials. */
  secretVersion?: string;
  /** The labels from the member's Infrastructure, unless the Cluster has all of them. */
  missingLabels?: Record<string, string>;
  hasBackupAnnotations: boolean;
  isOpenToPeers: boolean;
}

export const probeProblemsOf = ({ status }: Cluster): ProbeProblems => ({
  probeError: status?.probeError,
  identityConflict: status?.identityConflict,
});

export async function readMemberInputs(cluster: Cluster, hub: ObjectReader): Promise<MemberInputs> {
  const { spec, status } = cluster;
  const secretName = spec?.secretRef?.name;
  const secret = secretName
    ? await hub.get(secretVersions, { namespace: SYSTEM_NAMESPACE, name: secretName })
    : undefined;
  const hasProblems = Boolean(status?.probeError) || status?.identityConflict !== undefined;
  return {
    state: stateOf(cluster),
    hasAnswered: status?.lastKeepAliveTime !== undefined,
    probeProblemsDigest: hasProblems ? digest(probeProblemsOf(cluster)) : undefined,
    isFailoverSuspended: status?.state === 'Offline' && !status.failoverClock,
    secretVersion: secret?.metadata.resourceVersion,
    missingLabels: await readMissingLabels(cluster, hub),
    hasBackupAnnotations: hasCurrentBackupAnnotations(cluster),
    isOpenToPeers: spec?.peering?.enabled === true,
  };
}

/** An Infrastructure on the hub that has the Cluster's name wins over the Infrastructure in the member. */
async function readMissingLabels(
  { metadata, status }: Cluster,
  hub: ObjectReader,
): Promise<Record<string, string> | undefined> {
  // The Infrastructure named `cluster` describes the hub, and not a member of that name.
  const onHub =
    metadata.name === OWN_INFRASTRUCTURE.name
      ? undefined
      : await hub.get(infrastructures, { name: metadata.name });
  const wanted = placementLabels(onHub?.status) ?? status?.infrastructureLabels ?? {};
  const hasAll = Object.entries(wanted).every(([key, value]) => metadata.labels?.[key] === value);
  return hasAll ? undefined : wanted;
}
