// Installs an account's add-ons in a cluster, in order. It needs no repository: `ensureFetched` has stored the files.
import type { AccountAddon, AddonStatus } from '../../../src/api/addon.ts';
import { describeAddon } from '../../../src/clusters/addons/manifests.ts';
import { needsPodNetwork } from '../../../src/clusters/addons/pod-network.ts';
import {
  AddonRecords,
  type AddonRecord,
  type ReleaseRecord,
} from '../../../src/clusters/addons/records.ts';
import {
  nodeSymptom,
  READY_TIMEOUT_MINUTES,
} from '../../../src/clusters/maintenance/node-health.ts';
import { isBuilt } from '../../../src/clusters/provisioned/state.ts';
import { Stalled, Superseded } from '../../../src/common/failures.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { describeRef, refOf } from '../../../src/delivery/content/render.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import { generatedTextsIn } from '../../../src/delivery/sources/helm/generated.ts';
import { hooksAt, type HookEvent } from '../../../src/delivery/sources/helm/hooks.ts';
import { formatOf } from '../../../src/delivery/sources/source-files.ts';
import { nodes } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { runHooksToEnd } from '../../delivery/helm/run-hooks.ts';
import { createNamespace } from '../../delivery/objects/apply.ts';
import { sideBySide } from '../../delivery/sync/side-by-side.ts';
import type { Addon } from '../../providers/contract.ts';
import type { ClusterScope } from '../provisioning/cluster-scope.ts';
import { withClusterClient } from '../provisioning/credentials.ts';
import { applyObjects, fetchOwner } from './apply.ts';
import { isGroundwork, prepareChart, type ChartRequest, type PreparedChart } from './chart.ts';
import { forAddon, type Hide } from './errors.ts';
import { fetchStored } from './fetch.ts';
import { fetchChartSettings, renderPlainAddon } from './render.ts';

export async function installAddons(scope: ClusterScope): Promise<void> {
  const { hub, cluster, recordStatus } = scope;
  const records = await AddonRecords.fetch(hub, cluster);
  // Before the cluster is asked, because a platform may also update the rights of credentials that it has issued.
  const ofPlatform = (await scope.provider.ensureAddons?.()) ?? [];
  const addons = await withClusterClient(scope, (client) =>
    new Installer(scope, client, records, ofPlatform).run(),
  );
  await records.keepOnly(addons.map(({ name }) => name));
  if (addons.length > 0 || cluster.status?.addons) {
    await recordStatus(() => ({ addons: addons.length > 0 ? addons : undefined }));
  }
}

class Installer {
  readonly #scope: ClusterScope;
  readonly #client: KubeClient;
  readonly #records: AddonRecords;
  readonly #ofPlatform: readonly Addon[];
  /** Hooks that wait for the other add-ons, because no node can run their Pods yet. */
  readonly #postponed: (() => Promise<void>)[] = [];
  readonly #takenOverBy = new Map<string, string>();

  constructor(
    scope: ClusterScope,
    client: KubeClient,
    records: AddonRecords,
    ofPlatform: readonly Addon[],
  ) {
    this.#scope = scope;
    this.#client = client;
    this.#records = records;
    this.#ofPlatform = ofPlatform;
  }

  /** Returns the state of the add-ons that have a source. */
  async run(): Promise<AddonStatus[]> {
    const { account } = this.#scope;
    const addons = account.spec.addons ?? [];
    for (const addon of addons) {
      await forAddon(describeAddon(account, addon), (hide) => this.#install(addon, hide));
    }
    await this.#applyPlatformsAddons();
    for (const finish of this.#postponed) await finish();
    return addons
      .filter(({ source }) => source)
      .map(({ name }) => ({
        name,
        version: this.#records.get(name)?.installedVersion,
        takenOverBy: this.#takenOverBy.get(name),
      }));
  }

  async #install(addon: AccountAddon, hide: Hide): Promise<void> {
    const scope = this.#scope;
    // Before it is rendered, because the account's version of the chart may no longer suit the cluster.
    if (await this.#checkIfTakenOver(addon, this.#records.get(addon.name)?.release)) return;
    const stored = await fetchStored(scope.hub, this.#records, addon);
    if (addon.source && !stored) {
      // The workflow reports the failed fetch. The cluster keeps what it has meanwhile.
      if (isBuilt(scope.cluster)) return;
      throw new Superseded();
    }
    if (addon.targetNamespace) await createNamespace(this.#client, addon.targetNamespace);
    if (stored && formatOf(stored.tree) === 'chart') {
      const settings = await fetchChartSettings(scope, addon, hide);
      return this.#installChart({ addon, settings, ...stored }, hide);
    }
    await applyObjects(this.#client, await renderPlainAddon(scope, addon, stored?.tree));
    if (stored) await this.#records.save(asInstalled(stored.record));
  }

  async #installChart(request: ChartRequest, hide: Hide): Promise<void> {
    const { addon, record } = request;
    const chart = await prepareChart(this.#scope, this.#client, request);
    const { objects, release, progress } = chart;
    const secretTexts = hide(progress.kept ? generatedTextsIn(progress.kept) : []);
    if (await this.#checkIfTakenOver(addon, progress)) return;
    const operation = progress.isUpgrade ? 'upgrade' : 'install';

    await this.#records.save({ ...record, release: progress });
    await applyObjects(this.#client, objects.filter(isGroundwork));
    if (progress.hooksDone === 'none') {
      await this.#runHooks(chart, `pre-${operation}`);
      await this.#records.save({ ...record, release: { ...progress, hooksDone: 'pre' } });
    }
    await applyObjects(
      this.#client,
      objects.filter((object) => !isGroundwork(object)),
    );

    const hooks = progress.hooksDone === 'all' ? [] : hooksAt(`post-${operation}`, release.hooks);
    const finish = async (): Promise<void> => {
      if (hooks.length > 0) await this.#runHooks(chart, `post-${operation}`);
      await this.#records.save({
        ...asInstalled(record),
        release: { ...progress, hooksDone: 'all' },
      });
    };
    if (!hooks.some(isJobOrPod) || (await this.#checkIfPodsCanRun())) return finish();
    this.#postponed.push(() =>
      forAddon(describeAddon(this.#scope.account, addon), finish, secretTexts),
    );
  }

  async #runHooks({ release, objects }: PreparedChart, event: HookEvent): Promise<void> {
    const { signal } = this.#scope;
    const waiting = hooksAt(event, release.hooks).find(needsPodNetwork);
    if (waiting && !(await this.#checkIfPodsCanRun())) {
      // The cloud controller may need the credentials that these hold.
      await this.#applyPlatformsAddons();
      await waitFor(() => this.#checkIfPodsCanRun(), {
        signal,
        intervalMs: 5000,
        timeoutMs: READY_TIMEOUT_MINUTES * 60_000,
        onTimeout: () =>
          new Stalled(
            'NodesNotReady',
            `no node can run its ${event} hook ${describeRef(refOf(waiting))} after ${READY_TIMEOUT_MINUTES} minutes; check that the add-ons before it install the network plugin and any cloud controller`,
          ),
      });
    }
    await runHooksToEnd(this.#client, release, event, { signal, objects });
  }

  async #checkIfPodsCanRun(): Promise<boolean> {
    return (await this.#client.list(nodes)).some((node) => !nodeSymptom(node));
  }

  /** A chart is left out as a whole. Otherwise its hooks would run, and objects that a later version has dropped would return. */
  async #checkIfTakenOver({ name }: AccountAddon, release?: ReleaseRecord): Promise<boolean> {
    if (!release || !isBuilt(this.#scope.cluster)) return false;
    const owners = await sideBySide(release.objects, (ref) => fetchOwner(this.#client, ref));
    const owner = owners.find((each) => each !== undefined);
    if (owner) this.#takenOverBy.set(name, owner);
    return owner !== undefined;
  }

  async #applyPlatformsAddons(): Promise<void> {
    for (const { source, objects } of this.#ofPlatform) {
      await forAddon(source, () => applyObjects(this.#client, objects));
    }
  }
}

const asInstalled = (record: AddonRecord): AddonRecord => ({
  ...record,
  installedVersion: record.version,
});
