// What Helm would do around the writing of a chart's objects: the hooks before it, those after it, and the tests.
import { Stalled } from '../../../src/common/failures.ts';
import { valueAt } from '../../../src/common/json.ts';
import { HEALTHY, type HealthCheck } from '../../../src/delivery/health/health.ts';
import type { HelmRelease } from '../../../src/delivery/sources/helm/helm-release.ts';
import { hookRunsAt, type HookRun } from '../../../src/delivery/sources/helm/hook-runs.ts';
import { hooksAt, type HookEvent } from '../../../src/delivery/sources/helm/hooks.ts';
import type { ReleaseRecord } from '../../../src/delivery/sources/helm/release-record.ts';
import { describeNotAllowed, NOT_ALLOWED } from '../../../src/delivery/sync/confinement.ts';
import { CRD, NAMESPACE } from '../../../src/delivery/sync/pruning.ts';
import { configMaps } from '../../../src/kube/builtin.ts';
import type { Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import { checkOwnership } from '../objects/ownership.ts';
import { fetchUnrecordedPast } from './installed.ts';
import { newRecord, ReleaseOperation } from './operation.ts';
import { recordIn, RecordStore } from './record-store.ts';
import type { ReleaseScope } from './release-scope.ts';

export interface HelmRequest {
  release: HelmRelease;
  objects: readonly Manifest[];
  /** This very release was delivered to the end before, so any write only repairs drift. */
  isRepeat: boolean;
  /** Some object is to get a manifest that it has not had. */
  hasEdits: boolean;
  /** The release's number, under a rollout. */
  revision?: number;
  /** Whether the release undoes the revision that the member has, if that is known. */
  isRollbackFrom: (revision: number | undefined) => boolean;
  repairsDrift: boolean;
  runsTests: boolean;
}

const WRITING = { step: 'post', hasWritten: true } as const;

export class HelmDelivery {
  readonly #request: HelmRequest;
  readonly #operation: ReleaseOperation;
  /** Set until the operation's record has been stored. `former` is the one that it replaces. */
  #unstored?: { former?: ReleaseRecord; isFirstHere: boolean };

  private constructor(request: HelmRequest, operation: ReleaseOperation) {
    this.#request = request;
    this.#operation = operation;
  }

  /** Finds out which operation is due, or under way. Nothing is written. Undefined if the release is gone, and stays so. */
  static async open(scope: ReleaseScope, request: HelmRequest): Promise<HelmDelivery | undefined> {
    const { release, objects, isRepeat, hasEdits, revision } = request;
    const { owner } = scope;
    if (owner.isConfined && release.namespace !== owner.namespace) {
      const violation = `release ${release.name} is in namespace ${release.namespace}`;
      throw new Stalled(NOT_ALLOWED, describeNotAllowed(violation, owner.namespace));
    }
    const store = await RecordStore.open(scope, release);
    if (store.claimed) await checkOwnership(configMaps, store.claimed, owner);
    const stored = recordIn(store.live);
    const isThisRelease = stored?.id === release.id && stored.operation !== 'delete';
    if (isThisRelease && store.isOwn) {
      return new HelmDelivery(request, new ReleaseOperation(scope, store, stored, request));
    }

    const past = stored
      ? { ...stored, hasWritten: stored.hasWritten && store.isOwn, isAbsent: false }
      : await fetchUnrecordedPast(scope, release, objects, store.live);
    // What the hooks had made went with the rest, as when the namespace is deleted. Only an install brings it back.
    if (isRepeat && past.isAbsent && !request.repairsDrift) return undefined;
    const change = request.isRollbackFrom(stored?.revision) ? 'rollback' : 'upgrade';
    const operation = past.isInstalled ? change : 'install';
    const fresh = { ...newRecord(scope, release, operation, past), revision };
    // Only the record is missing, or has to be taken back.
    const isDone =
      (isRepeat && !past.isAbsent) ||
      (stored ? isThisRelease && stored.step === 'done' : past.hasWritten && !hasEdits);
    const record = isDone
      ? { ...fresh, ...WRITING, step: 'done' as const, isInstalled: true }
      : fresh;
    const delivery = new HelmDelivery(request, new ReleaseOperation(scope, store, record, request));
    delivery.#unstored = { former: stored, isFirstHere: !store.isOwn };
    return delivery;
  }

  /** The hooks that are still to run before the objects are written. */
  get preHooks(): Manifest[] {
    return this.#operation.record.step === 'pre' ? this.#operation.hooks : [];
  }

  /** Every hook that is still to run, if all goes well. */
  get hooksAhead(): HookRun[] {
    const { step, operation } = this.#operation.record;
    const events: HookEvent[] = [];
    if (step === 'pre') events.push(`pre-${operation}`);
    if (step === 'pre' || step === 'post') events.push(`post-${operation}`);
    if (step !== 'done' && this.#request.runsTests) events.push('test');
    return hookRunsAt(events, this.#request.release.hooks);
  }

  /** Whether `runPreHooks` is about to begin an operation, which it must not do for objects that will be refused. */
  get isAboutToBegin(): boolean {
    if (!this.#unstored || this.#operation.record.step === 'done') return false;
    const { former, isFirstHere } = this.#unstored;
    // An upgrade without hooks has nothing to remember until it has ended.
    return isFirstHere || former?.step !== 'done' || this.#request.release.hooks.length > 0;
  }

  /** Whether the object must be there before the hooks run. An upgrade changes no more than they need. */
  precedesHooks(object: Manifest): boolean {
    const kind = groupKindOf(object);
    if (kind !== NAMESPACE && kind !== CRD) return false;
    const { operation, step } = this.#operation.record;
    if (operation === 'install') return step === 'pre';
    const defined = [valueAt(object, 'spec', 'names', 'kind'), valueAt(object, 'spec', 'group')];
    return this.preHooks.some((hook) =>
      kind === CRD
        ? groupKindOf(hook) === defined.join('.')
        : hook.metadata.namespace === object.metadata.name,
    );
  }

  async runPreHooks(): Promise<void> {
    if (this.isAboutToBegin) {
      await this.#operation.begin(this.#unstored?.former, WRITING);
      this.#unstored = undefined;
    }
    if (this.#unstored || this.#operation.record.step !== 'pre') return;
    await this.#operation.runHooks();
    await this.#operation.advance(WRITING);
  }

  /** For when every object has been written. */
  async runPostHooks(): Promise<void> {
    const { step, operation } = this.#operation.record;
    if (!this.#unstored && step !== 'post') return;
    if (step === 'post') await this.#operation.runHooks();
    const { runsTests, release } = this.#request;
    // A rollback returns to a release that has passed its tests.
    const isTested =
      runsTests &&
      step !== 'done' &&
      operation !== 'rollback' &&
      hooksAt('test', release.hooks).length > 0;
    await this.#operation.advance({
      ...WRITING,
      step: isTested ? 'test' : 'done',
      isInstalled: true,
    });
    this.#unstored = undefined;
  }

  /** The health of the release, given that of its objects. The tests run once the objects are healthy. */
  async checkWithTests(objects: HealthCheck): Promise<HealthCheck> {
    const { step, progress } = this.#operation.record;
    if (step !== 'test' || !this.#request.runsTests) return objects;
    const failure =
      objects.health === 'Healthy' ? await this.#operation.tryHooks() : progress.failure;
    if (failure) {
      const why = `${failure}; "slipway retry" runs the tests again`;
      return { health: 'Degraded', reason: 'TestFailed', why };
    }
    if (objects.health !== 'Healthy') return objects;
    await this.#operation.advance({ step: 'done' });
    return HEALTHY;
  }
}
