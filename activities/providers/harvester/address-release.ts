// Gives static addresses back, once no VM can use them.
import { labels } from '../../../src/api/names.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import { FIXED_ADDRESS_LABEL, type GuestCluster } from './marks.ts';
import { fetchAllPools, holderOf, isHeldByCluster, release } from './pool-ledger.ts';
import type { HarvesterSession } from './session.ts';
import { vmOwnerMarkOf, type VmIdentity } from './vm-manifest.ts';

/**
 * Releases all that the machine has reserved, except the address `kept`. It looks in every pool that it may
 * list, because the spec may have been edited. `poolNames` are for an identity that may not.
 */
export async function releaseAddresses(
  harvester: HarvesterSession,
  machine: VmIdentity,
  poolNames: string[],
  kept?: string,
): Promise<void> {
  const { client, target: namespace } = harvester;
  const own = holderOf(harvester, machine);
  await releaseEverywhere(
    harvester,
    poolNames,
    (holder, address) => holder === own && address !== kept,
  );
  const labelSelector = `${FIXED_ADDRESS_LABEL},${labels.owner}=${vmOwnerMarkOf(machine)[labels.owner]}`;
  const reservations = await client
    .list(metadataOf(secrets), { namespace, labelSelector })
    .catch(ignoring(403));
  for (const { metadata } of reservations ?? []) {
    if (metadata.labels?.[FIXED_ADDRESS_LABEL] !== kept) await client.delete(secrets, metadata);
  }
}

/** For a claim's cluster whose VMs are all gone. It frees the address of a VM that someone else deleted. */
export const releaseClusterAddresses = (
  harvester: HarvesterSession,
  guest: GuestCluster,
  poolNames: string[],
): Promise<void> =>
  releaseEverywhere(harvester, poolNames, (holder) => isHeldByCluster(harvester, guest, holder));

async function releaseEverywhere(
  harvester: HarvesterSession,
  poolNames: string[],
  isReleased: (holder: string, address: string) => boolean,
): Promise<void> {
  for (const { metadata, status } of await fetchAllPools(harvester, poolNames)) {
    if (
      Object.entries(status?.allocated ?? {}).some(([address, holder]) =>
        isReleased(holder, address),
      )
    ) {
      await release(harvester, metadata.name, isReleased);
    }
  }
}
