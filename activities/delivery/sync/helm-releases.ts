// Connects a sync to the Helm releases that its owner has in the member.
import { annotations } from '../../../src/api/names.ts';
import { isApplication, type Deliverable } from '../../../src/delivery/content/content.ts';
import { ownerIdOf } from '../../../src/delivery/intent/owner-id.ts';
import { runsTests } from '../../../src/delivery/intent/settled.ts';
import { goesBack, isRolledBack } from '../../../src/delivery/rollouts/revisions.ts';
import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import type { HookRun } from '../../../src/delivery/sources/helm/hook-runs.ts';
import { isSameRelease } from '../../../src/delivery/sources/helm/release-record.ts';
import { holdsData, type PruneDecision } from '../../../src/delivery/sync/pruning.ts';
import { HelmDelivery } from '../helm/helm-delivery.ts';
import { HelmRemoval, type OnRemoval } from '../helm/helm-removal.ts';
import type { ReleaseScope } from '../helm/release-scope.ts';
import type { Removal } from './pruner.ts';
import type { CopyScope, DeliveryScope } from './scope.ts';
import type { Release } from './sync-object.ts';

/** One try's part in the releases of one member. */
export class HelmReleases {
  readonly #scope: DeliveryScope;
  readonly #copyScope: CopyScope;
  readonly #releaseScope: ReleaseScope;
  readonly #onRemoval: OnRemoval;

  /** `patienceMs` is how long the try waits for hooks. */
  constructor(
    scope: DeliveryScope,
    copyScope: CopyScope,
    log: { removals: Removal[]; hasRunHooks: boolean },
    patienceMs: number,
  ) {
    this.#scope = scope;
    this.#copyScope = copyScope;
    this.#onRemoval = (ref, decision) => log.removals.push({ ref, decision });
    this.#releaseScope = {
      ...copyScope,
      retry: scope.object.metadata.annotations?.[annotations.retry],
      waitUntil: Date.now() + patienceMs,
      onHooks() {
        log.hasRunHooks = true;
      },
    };
  }

  get #cluster(): string {
    return this.#copyScope.cluster.metadata.name;
  }

  /** Undefined unless the objects come from a chart, and there is a release to look after. */
  async open(
    { objects, isRepeat }: Pick<Release, 'objects' | 'isRepeat'>,
    hasEdits: boolean,
  ): Promise<HelmDelivery | undefined> {
    const { object: owner } = this.#scope;
    const { helmRelease: release, copy } = this.#scope.assignmentOf(this.#cluster);
    if (!release) return undefined;
    const rollout = owner.status?.rollout;
    return HelmDelivery.open(this.#releaseScope, {
      release,
      objects,
      isRepeat,
      hasEdits,
      revision: copy.revision,
      isRollbackFrom: (from) =>
        isRolledBack(this.#cluster, rollout) && goesBack({ from, to: copy.revision }, rollout),
      repairsDrift: owner.spec.driftPolicy !== 'Report',
      runsTests: runsTests(owner),
    });
  }

  /** Drops the releases that the owner had under another name or namespace, or before it changed to plain YAML. */
  async leaveFormer(): Promise<void> {
    const current = this.#scope.assignmentOf(this.#cluster).helmRelease;
    const stored = await this.#scope.fetchStoredReleases(this.#cluster);
    const former = stored.filter((release) => !isSameRelease(release, current));
    for (const removal of await HelmRemoval.openAll(this.#releaseScope, former)) {
      await removal.leave(this.#onRemoval, handOverOf(removal.release, await this.#fetchHeirs()));
    }
  }

  /** Removes the owner from the member. The delete hooks run only if nothing of the release is to go on running. */
  async remove(removeObjects: () => Promise<void>): Promise<void> {
    const stored = await this.#scope.fetchStoredReleases(this.#cluster);
    const removals = await HelmRemoval.openAll(this.#releaseScope, stored);
    if (removals.length === 0) return removeObjects();
    const heirs = await this.#fetchHeirs();
    const kept: PruneDecision | undefined = this.#scope.object.spec.keepOnDelete
      ? { action: 'release', why: 'spec.keepOnDelete is set' }
      : undefined;
    const uninstalled = kept || heirs.length > 0 ? undefined : removals.shift();
    for (const removal of removals) {
      await removal.leave(this.#onRemoval, handOverOf(removal.release, heirs) ?? kept);
    }
    await (uninstalled ? uninstalled.uninstall(removeObjects, this.#onRemoval) : removeObjects());
  }

  /** The hooks that `remove` would run. */
  async previewRemoval(): Promise<HookRun[]> {
    const stored = await this.#scope.fetchStoredReleases(this.#cluster);
    const [newest] = await HelmRemoval.openAll(this.#releaseScope, stored);
    if (!newest || this.#scope.object.spec.keepOnDelete) return [];
    return (await this.#fetchHeirs()).length > 0 ? [] : newest.hooksAhead;
  }

  /** The other owners that want some of this one's objects. Sharing a Namespace or a CRD does not count. */
  async #fetchHeirs(): Promise<Deliverable[]> {
    const wants = await this.#scope.fetchOtherWants();
    const { cluster } = this.#copyScope;
    const refs = this.#scope.inventory.filter((ref) => !holdsData(ref));
    return [...new Set(refs.flatMap((ref) => wants.ownerWanting(ref, cluster) ?? []))];
  }
}

function handOverOf({ name }: HelmRelease, heirs: Deliverable[]): PruneDecision | undefined {
  const heir = heirs.find((each) => {
    const source = isApplication(each) ? undefined : each.spec.source;
    return source && (source.helm?.releaseName ?? each.metadata.name) === name;
  });
  return heir && { action: 'handOver', to: ownerIdOf(heir) };
}
