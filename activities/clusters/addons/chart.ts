// Prepares the install or the upgrade of one chart in a cluster that is running.
import type { AccountAddon } from '../../../src/api/addon.ts';
import { DEFAULT_HOOK_TIMEOUT_SECONDS } from '../../../src/api/source.ts';
import { type AddonRecord, type ReleaseRecord } from '../../../src/clusters/addons/records.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { digest } from '../../../src/common/digest.ts';
import { inDeliveryOrder, refOf } from '../../../src/delivery/content/render.ts';
import {
  keepGenerated,
  objectsWithGeneratedFields,
} from '../../../src/delivery/sources/helm/generated.ts';
import { isHook, type HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import { witnessesIn } from '../../../src/delivery/sources/helm/release-record.ts';
import { SourceFolder } from '../../../src/delivery/sources/render/source-folder.ts';
import type { SourceTree } from '../../../src/delivery/sources/source-files.ts';
import { CRD, NAMESPACE } from '../../../src/delivery/sync/pruning.ts';
import { ADMINISTRATOR } from '../../../src/delivery/sync/rights.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import { findRunning } from '../../delivery/helm/installed.ts';
import { fetchCapabilities, fetchLiveCopies } from '../../delivery/sources/member-facts.ts';
import { renderChart, type AddonScope, type ChartSettings } from './render.ts';

export interface ChartRequest {
  addon: AccountAddon;
  record: AddonRecord;
  tree: SourceTree;
  settings: ChartSettings;
}

export interface PreparedChart {
  /** In the order of delivery, without the hooks. */
  objects: Manifest[];
  release: HelmRelease;
  /** To be saved before any of the objects is applied. */
  progress: ReleaseRecord;
}

/** Renders the chart with the cluster's own version and APIs, and with the keys that the cluster already has. */
export async function prepareChart(
  { cluster, signal }: AddonScope,
  client: KubeClient,
  { addon, record, tree, settings }: ChartRequest,
): Promise<PreparedChart> {
  const capabilities = await fetchCapabilities(client);
  const id = digest([record.archive, settings, capabilities.kubeVersion]);
  await using folder = await SourceFolder.open(tree);
  const render = (isUpgrade: boolean): Promise<Manifest[]> =>
    renderChart(folder, { ...settings, ...capabilities, isUpgrade }, signal);

  const isInstalled = record.release
    ? record.release.isUpgrade || record.release.hooksDone === 'all'
    : isBuilt(cluster) && (await checkIfRunning(client, await render(false)));
  const { isUpgrade, hooksDone } =
    record.release?.id === id
      ? record.release
      : { isUpgrade: isInstalled, hooksDone: 'none' as const };
  const fresh = await render(isUpgrade);
  const twin = await render(isUpgrade);
  const { all, kept } = await withKeptFields(client, [fresh, twin], settings, record);

  const objects = inDeliveryOrder(all.filter((object) => !isHook(object)));
  const release = {
    name: settings.releaseName,
    namespace: settings.namespace,
    id,
    hooks: all.filter(isHook),
    timeoutSeconds: addon.source?.helm?.timeoutSeconds ?? DEFAULT_HOOK_TIMEOUT_SECONDS,
  };
  const refs = objects.filter((object) => !isGroundwork(object)).map(refOf);
  return { objects, release, progress: { id, isUpgrade, hooksDone, objects: refs, kept } };
}

/** A chart may run without a record: the record was lost, or the add-on used to be the chart's rendered output. */
async function checkIfRunning(client: KubeClient, rendered: Manifest[]): Promise<boolean> {
  const witnesses = witnessesIn(rendered.filter((object) => !isHook(object)));
  return (await Promise.all(witnesses.map((object) => findRunning(client, object)))).some(Boolean);
}

/** Hooks may need these, and other charts may have them too. */
export const isGroundwork = (object: Manifest): boolean =>
  [CRD, NAMESPACE].includes(groupKindOf(object));

async function withKeptFields(
  client: KubeClient,
  [fresh, twin]: [Manifest[], Manifest[]],
  { values }: ChartSettings,
  { release }: AddonRecord,
): Promise<{ all: readonly Manifest[]; kept: ReleaseRecord['kept'] }> {
  const recorded = release?.kept;
  const generating = objectsWithGeneratedFields(fresh, twin);
  // The record stays, in case the chart's values come to ask for the keys again.
  if (generating.length === 0) return { all: fresh, kept: recorded };
  const reader = { namespace: ADMINISTRATOR.namespace, isConfined: false };
  const live = { objects: await fetchLiveCopies(client, generating, reader) };
  const { objects, generated } = await keepGenerated(
    fresh,
    [twin],
    recorded ? [recorded, live] : [live],
    values,
  );
  const hasGeneratedFields = new Set(generating.map((object) => fresh.indexOf(object)));
  return {
    all: objects,
    kept: { objects: objects.filter((_, index) => hasGeneratedFields.has(index)), generated },
  };
}
