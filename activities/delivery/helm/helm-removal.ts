// Takes a release out of a member: its delete hooks, what its hooks have left, and its record.
import type { ObjectRef } from '../../../src/api/delivery.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import { hookRunsAt, type HookRun } from '../../../src/delivery/sources/helm/hook-runs.ts';
import { whyHookStays } from '../../../src/delivery/sources/helm/hooks.ts';
import type { ReleaseRecord } from '../../../src/delivery/sources/helm/release-record.ts';
import type { PruneDecision } from '../../../src/delivery/sync/pruning.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { findOwned } from '../objects/apply.ts';
import { releasePatch } from '../objects/ownership.ts';
import { deleteHook } from './hook-objects.ts';
import { fetchLeftHooks } from './left-hooks.ts';
import { newRecord, ReleaseOperation } from './operation.ts';
import { findHelmRecord, recordIn, RecordStore } from './record-store.ts';
import type { ReleaseScope } from './release-scope.ts';

/** Is told of each object that is left behind, and of each hook that is deleted. */
export type OnRemoval = (ref: ObjectRef, decision: PruneDecision) => void;

export class HelmRemoval {
  readonly release: HelmRelease;
  readonly #scope: ReleaseScope;
  readonly #store: RecordStore;
  #record: ReleaseRecord;

  private constructor(
    scope: ReleaseScope,
    store: RecordStore,
    record: ReleaseRecord,
    release: HelmRelease,
  ) {
    this.release = release;
    this.#scope = scope;
    this.#store = store;
    this.#record = record;
  }

  /** One for each release that the owner has in the member. `stored` are those that it may have, newest first. */
  static async openAll(
    scope: ReleaseScope,
    stored: readonly HelmRelease[],
  ): Promise<HelmRemoval[]> {
    const removals: HelmRemoval[] = [];
    const byName = Map.groupBy(stored, ({ namespace, name }) => `${namespace}/${name}`);
    for (const [newest, ...older] of byName.values()) {
      if (!newest) continue;
      const store = await RecordStore.open(scope, newest);
      const record = store.isOwn ? recordIn(store.live) : undefined;
      if (!record) continue;
      const release = older.find(({ id }) => id === record.id) ?? newest;
      removals.push(new HelmRemoval(scope, store, record, release));
    }
    return removals;
  }

  /** The hooks that `uninstall` would run. */
  get hooksAhead(): HookRun[] {
    const hooks = this.#record.hasWritten ? this.release.hooks : [];
    return hookRunsAt(['pre-delete', 'post-delete'], hooks);
  }

  /** Runs the delete hooks around `removeObjects`, and then removes what is left of the release. */
  async uninstall(removeObjects: () => Promise<void>, onRemoval: OnRemoval): Promise<void> {
    const former = this.#record;
    if (!former.hasWritten) {
      // Whatever runs there is not this owner's work, so no hook may take it down.
      await removeObjects();
      return former.isInstalled ? this.leave(onRemoval) : this.#clear(onRemoval);
    }
    const isBegun = former.operation === 'delete';
    const record = isBegun ? former : newRecord(this.#scope, this.release, 'delete', former);
    const content = { release: this.release, objects: [] };
    const operation = new ReleaseOperation(this.#scope, this.#store, record, content);
    const removing = { step: 'post', isInstalled: false } as const;
    const wayOut = `delete ${describeRef(this.#store.ref)} first, to go on without hooks`;

    if (!isBegun) await operation.begin(former, removing);
    if (operation.record.step === 'pre') {
      await operation.runHooks(wayOut);
      await operation.advance(removing);
    }
    await removeObjects();
    await operation.runHooks(wayOut);
    this.#record = operation.record;
    await this.#clear(onRemoval);
  }

  /**
   * For a release whose objects may go on running, so no hook runs. With `recordFate` the record
   * stays, and whoever takes the release next upgrades it.
   */
  async leave(onRemoval: OnRemoval, recordFate?: PruneDecision): Promise<void> {
    const keep = (): string => 'a hook made it, and what stays of the release may use it';
    if (!recordFate) return this.#clear(onRemoval, keep);
    await this.#removeHooks(onRemoval, keep);
    await this.#store.release(recordFate.action === 'handOver' ? recordFate.to : undefined);
    onRemoval(this.#store.ref, recordFate);
  }

  async #clear(onRemoval: OnRemoval, whyKept = whyHookStays): Promise<void> {
    await this.#removeHooks(onRemoval, whyKept);
    const { hasWritten, isFromHelm } = this.#record;
    const { member } = this.#scope;
    const outdated =
      hasWritten && isFromHelm ? await findHelmRecord(member, this.release, undefined) : undefined;
    await this.#store.delete(outdated);
  }

  async #removeHooks(onRemoval: OnRemoval, whyKept: typeof whyHookStays): Promise<void> {
    const { member, access, owner } = this.#scope;
    for (const hook of await fetchLeftHooks(this.#scope, this.release, this.#record)) {
      const { apiVersion, kind, metadata } = hook;
      const ref = { apiVersion, kind, name: metadata.name, namespace: metadata.namespace ?? '' };
      const why = isJobOrPod(hook) ? undefined : whyKept(hook, hook);
      await retryOnConflict(async () => {
        const found = await findOwned(member, owner, ref);
        if (!found) return;
        await access.remove(ref, async (client) => {
          if (why) await client.patch(found.resource, metadata, releasePatch(found.live, owner));
          else await deleteHook(client, found);
        });
        onRemoval(ref, why ? { action: 'release', why } : { action: 'delete' });
      });
    }
  }
}
