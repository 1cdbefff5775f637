// How Slipway names and marks what it makes on Harvester. Nothing comes from a UID, since moving or
// restoring a hub changes those.
import { digest } from '../../../src/common/digest.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { shortened } from '../../../src/common/text.ts';
import type { KubeObject } from '../../../src/kube/objects.ts';

/** A cluster whose machines run on Harvester, whether Cluster API or a claim asked for it. */
export interface GuestCluster {
  /** Unique among all clusters, and valid as a label value. */
  id: string;
  /** The namespace and name of its HarvesterCluster or ProvisionedCluster. */
  namespace: string;
  name: string;
  /** The name of Cluster API's Cluster, which may differ from `name`. */
  clusterName: string;
}

/** On a Secret that reserves the address in a machine's `networkConfig`. */
export const FIXED_ADDRESS_LABEL = 'slipway.dev/fixed-address';
export const ROLE_LABEL = 'slipway.dev/role';
export const MACHINE_TYPE_LABEL = 'harvestercluster/machinetype';

const MAX_NAME_LENGTH = 63;

export const machineTypeOf = ({ clusterName }: GuestCluster): string =>
  shortened(`controlplane-${clusterName}`, MAX_NAME_LENGTH);

/**
 * Two names for a cluster's `lb`, `ippool` or `cloud-provider`. `plain` is the original provider's
 * name, which two clusters may share. `unique` belongs to this cluster alone. `fits` says that `plain`
 * was not shortened.
 */
export function candidateNamesOf(
  guest: GuestCluster,
  part: string,
): { plain: string; unique: string; fits: boolean } {
  const joined = `${guest.namespace}-${guest.name}-${part}`
    .replaceAll(/[^a-z0-9-]/g, '-')
    .replace(/^(?![a-z])/, 'a-');
  return {
    plain: shortened(joined, MAX_NAME_LENGTH),
    unique: `${shortened(joined, MAX_NAME_LENGTH - 9)}-${digest(guest.id).slice(0, 8)}`,
    fits: joined.length <= MAX_NAME_LENGTH,
  };
}

export const nameTaken = ({ metadata }: KubeObject, kind: string): Stalled =>
  new Stalled(
    'NameTaken',
    `Harvester has a ${kind} named ${metadata.name} that is someone else's, so it is left alone; use another name or target namespace, or remove it and run "slipway retry"`,
  );
