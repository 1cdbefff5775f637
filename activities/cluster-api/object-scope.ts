// What the steps of a HarvesterCluster and a HarvesterMachine have in common.
import type { HarvesterLocation } from '../../src/api/harvester-cluster.ts';
import type { ProvisioningStep } from '../../src/cluster-api/harvester-cluster/status.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { keyText, type KubeObject, type NamespacedObject } from '../../src/kube/objects.ts';
import { updateStatus } from '../../src/kube/status.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import { observe } from '../../src/runtime/observation.ts';
import type { Precondition } from '../../temporal/contract.ts';
import { PoolExhausted } from '../providers/harvester/addresses.ts';
import {
  checkAvailable,
  fetchHarvesterId,
  RequestRefused,
  StillWaiting,
  withHarvester,
  type HarvesterSession,
} from '../providers/harvester/session.ts';
import { cancellation } from '../runtime/boundary.ts';
import { writeReport } from '../runtime/report.ts';
import { getIfCurrent } from '../runtime/precondition.ts';
import { referrerOf } from './identities.ts';

type ProviderObject = ManagedObject & NamespacedObject & { status?: { home?: HarvesterLocation } };

/** The means for one activity to work on a HarvesterCluster or a HarvesterMachine. */
export class ObjectScope<T extends ProviderObject, Inputs> {
  readonly #hub: KubeClient;
  readonly #lifecycle: Lifecycle<T, Inputs>;
  readonly #precondition: Precondition;

  constructor(hub: KubeClient, lifecycle: Lifecycle<T, Inputs>, precondition: Precondition) {
    this.#hub = hub;
    this.#lifecycle = lifecycle;
    this.#precondition = precondition;
  }

  /** Reads the object live. Cluster API's pause is on another object, so it is checked besides the precondition. */
  async fetch(): Promise<T> {
    const object = await getIfCurrent(this.#hub, this.#lifecycle, this.#precondition);
    if ((await observe(this.#lifecycle, object, this.#hub)).paused) throw new Superseded();
    return object;
  }

  /**
   * Writes `status.home`, and the fields in `more`. Call it before creating anything on Harvester, so that
   * a deletion knows where to look.
   */
  async recordLocation(harvester: HarvesterSession, more?: T['status']): Promise<void> {
    const { identitySecret, targetNamespace } = harvester.location;
    const home = {
      identitySecret,
      targetNamespace,
      harvesterID: await fetchHarvesterId(harvester),
    };
    await updateStatus(
      this.#hub,
      this.#lifecycle.kind,
      () => this.fetch(),
      ({ status }) => ({ ...status, ...more, home }),
    );
  }

  /** Cluster API expects a provider's results in spec. The write starts the next pass. */
  patchSpec(spec: object): Promise<void> {
    return retryOnConflict(async () => {
      const { metadata } = await this.fetch();
      await this.#hub.patch(this.#lifecycle.kind, metadata, {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec,
      });
    });
  }

  /** An error that Temporal will retry is shown in status meanwhile. `step` names the condition that shows it. */
  async callHarvester<Result>(
    object: T,
    location: HarvesterLocation,
    work: (harvester: HarvesterSession) => Promise<Result>,
    step?: ProvisioningStep,
  ): Promise<Result> {
    const referrer = referrerOf(object);
    try {
      return await withHarvester(
        { hub: this.#hub, location, referrer, signal: cancellation() },
        async (harvester) => {
          await checkSameHarvester(harvester, object.status?.home);
          return work(harvester);
        },
      );
    } catch (thrown) {
      const error = asWaitIfTemporary(thrown, object);
      if (error instanceof Stalled || error instanceof Superseded || cancellation().aborted) {
        throw error;
      }
      const isWaiting = error instanceof StillWaiting;
      await writeReport(this.#hub, this.#lifecycle, this.#precondition, {
        state: object.metadata.deletionTimestamp ? 'Deleting' : 'Progressing',
        reason: isWaiting ? 'WaitingForHarvester' : 'HarvesterConnectionFailed',
        message: `${messageOf(error)}; Slipway keeps trying`,
        details: step && { step: isWaiting ? step : 'HarvesterConnectionReady' },
      });
      throw error;
    }
  }
}

/** If the identity led to another cluster, every VM would look as if it had been deleted. */
async function checkSameHarvester(
  harvester: HarvesterSession,
  recorded: HarvesterLocation | undefined,
): Promise<void> {
  if (!recorded?.harvesterID) return checkAvailable(harvester);
  if (recorded.harvesterID === (await fetchHarvesterId(harvester))) return;
  throw new Stalled(
    'NotHarvester',
    `Secret ${keyText(harvester.location.identitySecret)} now leads to another cluster than the one that ${harvester.referrer.name} is on; correct its kubeconfig, or if Harvester was rebuilt, remove status.home and run "slipway retry"`,
  );
}

/**
 * During a rollout, a new VM must wait for the quota or the address that an old VM still uses. During a
 * deletion, an object must wait until nothing uses it.
 */
function asWaitIfTemporary(error: unknown, { metadata }: KubeObject): unknown {
  if (error instanceof PoolExhausted) return new StillWaiting(error.shortage);
  const isTemporary =
    error instanceof RequestRefused &&
    (metadata.deletionTimestamp !== undefined || error.isOverQuota);
  return isTemporary ? new StillWaiting(`Harvester refused: ${error.answer}`) : error;
}
