// Renders one add-on for one cluster. Nothing here writes to the hub or to the cluster.
import type { AccountAddon } from '../../../src/api/addon.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { MAX_RELEASE_NAME_LENGTH } from '../../../src/api/source.ts';
import {
  defaultKeyOf,
  describeAddon,
  renderDocuments,
} from '../../../src/clusters/addons/manifests.ts';
import { addonVariablesOf } from '../../../src/clusters/addons/variables.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { fillVariables } from '../../../src/delivery/content/variables.ts';
import { plainTextOnly } from '../../../src/delivery/sources/pins/cluster-values.ts';
import { sourceObjectsIn } from '../../../src/delivery/sources/pins/source-objects.ts';
import {
  NO_CHART,
  SourceFolder,
  type ChartInputs,
} from '../../../src/delivery/sources/render/source-folder.ts';
import type { SourceTree } from '../../../src/delivery/sources/source-files.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { readSystemSecret } from '../../../src/runtime/system-secret.ts';
import { fetchValues } from '../../delivery/sources/references.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';
import type { Hide } from './errors.ts';

export type AddonScope = Pick<ClusterScope, 'hub' | 'cluster' | 'account' | 'platform' | 'signal'>;

export type ChartSettings = Pick<ChartInputs, 'releaseName' | 'namespace' | 'values'>;

/** For an add-on that is no chart. `tree` holds the files of its source, if it has one. */
export async function renderPlainAddon(
  scope: AddonScope,
  addon: AccountAddon,
  tree?: SourceTree,
): Promise<Manifest[]> {
  const documents = await (tree ? renderFolder(scope, addon, tree) : readDocuments(scope, addon));
  return renderDocuments(addon, documents, addonVariablesOf(scope));
}

async function readDocuments(
  { hub, account }: AddonScope,
  addon: AccountAddon,
): Promise<unknown[]> {
  const description = describeAddon(account, addon);
  const stored = addon.secretRef && (await readSystemSecret(hub, addon.secretRef, description));
  return parseDocuments(stored?.text ?? addon.manifest ?? '', description);
}

async function renderFolder(
  { signal }: AddonScope,
  { source }: AccountAddon,
  tree: SourceTree,
): Promise<unknown[]> {
  if (source?.helm) {
    throw new Stalled(
      'InvalidAddon',
      'it has settings for Helm, but there is no Chart.yaml at its path; correct the path, or remove source.helm',
    );
  }
  await using folder = await SourceFolder.open(tree);
  return await folder.render(NO_CHART, signal);
}

/** Passes the values that come from Secrets to `hide`. */
export async function fetchChartSettings(
  scope: AddonScope,
  addon: AccountAddon,
  hide: Hide,
): Promise<ChartSettings> {
  const helm = addon.source?.helm ?? {};
  const releaseName = helm.releaseName ?? addon.name;
  if (releaseName.length > MAX_RELEASE_NAME_LENGTH) {
    throw new Stalled(
      'InvalidAddon',
      `its name is too long for a Helm release; set source.helm.releaseName to ${MAX_RELEASE_NAME_LENGTH} characters or fewer`,
    );
  }
  const { values, secretTexts } = await fetchValues(scope.hub, SYSTEM_NAMESPACE, helm);
  hide(secretTexts);
  return {
    releaseName,
    namespace: defaultKeyOf(addon).namespace,
    values: fillVariables(values, plainTextOnly(addonVariablesOf(scope))),
  };
}

/** The chart's objects and hooks, without its tests. */
export async function renderChart(
  folder: SourceFolder,
  inputs: ChartInputs,
  signal: AbortSignal,
): Promise<Manifest[]> {
  const parent = { name: inputs.releaseName, namespace: inputs.namespace };
  return sourceObjectsIn(await folder.render(inputs, signal), parent, { runsTests: false });
}
