// A cluster keeps the files that were fetched for it, so later steps need no repository and see no other version.
import type { AccountAddon } from '../../../src/api/addon.ts';
import type { Source } from '../../../src/api/source.ts';
import { describeAddon } from '../../../src/clusters/addons/manifests.ts';
import {
  AddonRecords,
  addressDigestOf,
  type AddonRecord,
} from '../../../src/clusters/addons/records.ts';
import { fetchRetries } from '../../../src/clusters/provisioned/retries.ts';
import { digest } from '../../../src/common/digest.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { mayChange } from '../../../src/delivery/sources/address.ts';
import { fetchSource } from '../../../src/delivery/sources/fetch/fetch-source.ts';
import type { FetchedSource, SourceTree } from '../../../src/delivery/sources/source-files.ts';
import { fetchArchive, packArchive } from '../../../src/delivery/sources/store/archive.ts';
import { findMissingPart } from '../../../src/delivery/sources/store/content-store.ts';
import { ADMINISTRATOR } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { forAddon } from './errors.ts';
import type { AddonScope } from './render.ts';

export const fetchFromRepository = (
  { hub, signal }: AddonScope,
  source: Source,
): Promise<FetchedSource> => fetchSource(source, { hub, sender: ADMINISTRATOR, signal });

/** Fetches and stores the add-on's files, unless the cluster has those of its present address. */
export async function ensureFetched(scope: AddonScope, name: string): Promise<void> {
  const { hub, account, cluster, signal } = scope;
  const addon = account.spec.addons?.find((each) => each.name === name) ?? throwSuperseded();
  const source = addon.source ?? throwSuperseded();
  const records = await AddonRecords.fetch(hub, cluster);
  const known = records.get(name);
  const address = addressDigestOf(source);
  const retry = digest(await fetchRetries(cluster, hub));
  const isStored = known?.address === address && !(await findMissingPart(hub, known.archive));
  // Someone may have corrected a branch that could not be installed. What has been installed never moves.
  const mayBeCorrected =
    known?.retry !== retry && known?.installedVersion !== known?.version && mayChange(source);
  if (isStored && !mayBeCorrected) return;

  await forAddon(describeAddon(account, addon), async () => {
    const fetched = await fetchFromRepository(scope, source).catch((error: unknown) => {
      if (!isStored || signal.aborted) throw error;
    });
    if (!fetched) return;
    const archive = await records.store.hold(packArchive(fetched));
    await records.save({ ...known, name, address, retry, version: fetched.version, archive });
  });
}

/** Undefined if the add-on's present address has not been fetched for this cluster. */
export async function fetchStored(
  hub: KubeClient,
  records: AddonRecords,
  { name, source }: AccountAddon,
): Promise<{ record: AddonRecord; tree: SourceTree } | undefined> {
  const record = records.get(name);
  if (!source || record?.address !== addressDigestOf(source)) return undefined;
  const tree = await fetchArchive(hub, record.archive);
  return tree && { record, tree };
}
