// Renders the add-ons for a cluster of which nothing exists yet, so that a mistake leaves nothing behind.
import type { AccountAddon } from '../../../src/api/addon.ts';
import type { Source } from '../../../src/api/source.ts';
import { describeAddon } from '../../../src/clusters/addons/manifests.ts';
import {
  customizesMachines,
  isOnHostNetwork,
  needsPodNetwork,
} from '../../../src/clusters/addons/pod-network.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { asText, recordsIn, valueAt } from '../../../src/common/json.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { hookEventsOf } from '../../../src/delivery/sources/helm/helm-release.ts';
import { hooksAt } from '../../../src/delivery/sources/helm/hooks.ts';
import { SourceFolder } from '../../../src/delivery/sources/render/source-folder.ts';
import { formatOf, type SourceTree } from '../../../src/delivery/sources/source-files.ts';
import { CRD } from '../../../src/delivery/sync/pruning.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import { fetchCapabilities } from '../../delivery/sources/member-facts.ts';
import { forAddon } from './errors.ts';
import { fetchChartSettings, renderChart, renderPlainAddon, type AddonScope } from './render.ts';

/** A group without a dot, or one that Kubernetes itself serves under k8s.io. */
const BUILT_IN_API =
  /^([a-z0-9]+|(admissionregistration|apiextensions|apiregistration|authentication|authorization|certificates|coordination|discovery|events|flowcontrol\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage)\.k8s\.io)(\/|$)/;

export async function checkAddons(
  scope: AddonScope,
  fetchFiles: (source: Source, addon: AccountAddon) => Promise<SourceTree>,
): Promise<void> {
  const { account, platform } = scope;
  let installed: Manifest[] = [];
  for (const addon of account.spec.addons ?? []) {
    const earlier = installed;
    const objects = await forAddon(describeAddon(account, addon), async (hide) => {
      const tree = addon.source && (await fetchFiles(addon.source, addon));
      if (!tree || formatOf(tree) !== 'chart') return renderPlainAddon(scope, addon, tree);
      const inputs = {
        ...(await fetchChartSettings(scope, addon, hide)),
        kubeVersion: scope.cluster.spec.version,
        apiVersions: await fetchLikelyApis(scope, earlier),
        isUpgrade: false,
      };
      await using folder = await SourceFolder.open(tree);
      const rendered = await renderChart(folder, inputs, scope.signal);
      if (!customizesMachines(account)) checkHooksCanStart(rendered, earlier);
      return rendered.filter(isPartOfInstall);
    });
    installed = earlier.concat(objects);
  }
  platform.checkAddons?.(installed, account);
}

function isPartOfInstall(object: Manifest): boolean {
  const events = hookEventsOf(object);
  return events.length === 0 || events.some((event) => event.endsWith('-install'));
}

/** The hub's built-in APIs stand in for those of the new cluster. The earlier add-ons bring their own. */
async function fetchLikelyApis({ hub }: AddonScope, earlier: Manifest[]): Promise<string[]> {
  const { apiVersions } = await fetchCapabilities(hub);
  return [
    ...apiVersions.filter((api) => BUILT_IN_API.test(api)),
    ...earlier.filter((object) => groupKindOf(object) === CRD).flatMap(apisOfCrd),
  ];
}

const apisOfCrd = ({ spec }: Manifest): string[] =>
  recordsIn(valueAt(spec, 'versions'))
    .map(({ name }) => `${asText(valueAt(spec, 'group'))}/${asText(name)}`)
    .flatMap((api) => [api, `${api}/${asText(valueAt(spec, 'names', 'kind'))}`]);

function checkHooksCanStart(rendered: Manifest[], earlier: Manifest[]): void {
  const hook = hooksAt('pre-install', rendered).find(needsPodNetwork);
  if (!hook || earlier.some(isOnHostNetwork)) return;
  throw new Stalled(
    'InvalidAddon',
    `its pre-install hook ${describeRef(refOf(hook))} could never start, because no add-on before it installs a network plugin; move the add-on further down in spec.addons, or turn the hook off in its values`,
  );
}
