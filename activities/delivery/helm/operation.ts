// One install, upgrade, rollback or deletion of a release in a member. Each step is recorded before it is taken.
import { annotations } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { describeRef } from '../../../src/delivery/content/render.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import { isHook, type HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import {
  hooksAt,
  isDeletedBy,
  isHelmHookOf,
  type Operation,
} from '../../../src/delivery/sources/helm/hooks.ts';
import {
  eventOf,
  hookTypesWith,
  type ReleasePast,
  type ReleaseRecord,
} from '../../../src/delivery/sources/helm/release-record.ts';
import type { KubeObject, Manifest, Resource } from '../../../src/kube/objects.ts';
import { checkOwnership, ownerMarkOf } from '../objects/ownership.ts';
import { letGoOfHook, runMarkOf } from './hook-objects.ts';
import type { HookScope } from './hook-scope.ts';
import { runningHook, waitWhileAtWork } from './hook-wait.ts';
import { fetchLeftHooks } from './left-hooks.ts';
import type { RecordStore } from './record-store.ts';
import type { ReleaseScope } from './release-scope.ts';
import { HOOK_FAILED, newProgress, runHooks } from './run-hooks.ts';

export const newRecord = (
  { retry }: ReleaseScope,
  release: HelmRelease,
  operation: Operation,
  { isInstalled, hasWritten, isFromHelm, hookTypes }: ReleasePast,
): ReleaseRecord => ({
  id: release.id,
  operation,
  step: 'pre',
  progress: newProgress(),
  retry,
  isInstalled,
  hasWritten,
  isFromHelm,
  hookTypes: hookTypesWith(hookTypes, release),
});

export class ReleaseOperation {
  readonly #scope: ReleaseScope;
  readonly #store: RecordStore;
  readonly #hookScope: HookScope;
  #record: ReleaseRecord;

  /** `record` is the stored one, or a new one that `begin` will store. */
  constructor(
    scope: ReleaseScope,
    store: RecordStore,
    record: ReleaseRecord,
    content: Pick<HookScope, 'release' | 'objects'>,
  ) {
    this.#scope = scope;
    this.#store = store;
    this.#record = record;
    this.#hookScope = {
      ...scope,
      ...content,
      marks: { [annotations.owner]: scope.owner.id },
      checkReplaceable: (resource, live) => this.#checkReplaceable(resource, live),
      // A retry that came while a hook was running does not answer its failure.
      save: (progress) => this.#save({ progress, retry: scope.retry }),
    };
  }

  get record(): ReleaseRecord {
    return this.#record;
  }

  /** The hooks of the present step. */
  get hooks(): Manifest[] {
    return hooksAt(eventOf(this.#record), this.#hookScope.release.hooks);
  }

  /** Stores the new record in place of `former`. Without hooks, the first step is over already. */
  async begin(former: ReleaseRecord | undefined, withoutHooks: Partial<ReleaseRecord>) {
    if (former && former.step !== 'done') await this.#abandon(former);
    await this.#save(this.hooks.length > 0 ? {} : withoutHooks);
  }

  advance(change: Partial<ReleaseRecord>): Promise<void> {
    return this.#save({ ...change, progress: newProgress(), retry: this.#scope.retry });
  }

  /** Runs the hooks of the present step, and returns the failure if there is one. A retry starts them over. */
  async tryHooks(): Promise<string | undefined> {
    if (this.hooks.length === 0) return undefined;
    this.#scope.onHooks();
    if (this.#record.progress.failure && this.#record.retry !== this.#scope.retry) {
      await this.advance({});
    }
    return runHooks(this.#hookScope, eventOf(this.#record), this.#record.progress);
  }

  async runHooks(otherWayOut = 'correct the chart or its values'): Promise<void> {
    const failure = await this.tryHooks();
    if (!failure) return;
    throw new Stalled(
      HOOK_FAILED,
      `${failure}; run "slipway retry" to try again, or ${otherWayOut}`,
    );
  }

  async #save(change: Partial<ReleaseRecord>): Promise<void> {
    this.#record = { ...this.#record, ...change };
    await this.#store.save(this.#record);
  }

  /** A hook that is at work may finish, since half a migration is worse than a late one. The rest do not run. */
  async #abandon(former: ReleaseRecord): Promise<void> {
    const { run, failure } = former.progress;
    const isOfRun = (live: KubeObject): boolean => runMarkOf(live)?.startsWith(run) === true;
    const left = await fetchLeftHooks(this.#scope, this.#hookScope.release, former);
    const ofRun = left.filter(isOfRun);
    // The member is asked, since the record may lack a hook that was just made, and a team can write it.
    for (const hook of failure === undefined ? ofRun.filter(isJobOrPod) : []) {
      const created = Date.parse(hook.metadata.creationTimestamp ?? '') || Date.now();
      const running = runningHook(hook, created, this.#hookScope.release);
      const until = former.progress.running?.until ?? running.until;
      const description = `${describeRef(running)}, a hook of an earlier revision`;
      await waitWhileAtWork(this.#hookScope, { ...running, until }, description);
    }
    for (const hook of ofRun) {
      const isDeleted = !isJobOrPod(hook) && isDeletedBy('hook-succeeded', hook);
      await letGoOfHook(this.#scope, hook, isOfRun, isDeleted);
    }
  }

  #checkReplaceable(resource: Resource, live: KubeObject): Promise<void> {
    const { owner } = this.#scope;
    const isLeftByHelm =
      ownerMarkOf(live) === undefined &&
      (isHelmHookOf(this.#hookScope.release, live) ||
        (this.#record.isFromHelm === true && isHook(live)));
    // A hook that is being deleted is waited for, once it is known to be replaceable.
    const metadata = { ...live.metadata, deletionTimestamp: undefined };
    return checkOwnership(
      resource,
      { metadata },
      { ...owner, adopts: owner.adopts || isLeftByHelm },
    );
  }
}
