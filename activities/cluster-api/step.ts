// What the steps of a HarvesterCluster and a HarvesterMachine have in common.
import type { HarvesterCluster, HarvesterLocation } from '../../src/api/harvester-cluster.ts';
import { digest } from '../../src/common/digest.ts';
import { messageOf, Stalled, Superseded } from '../../src/common/failures.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { retryOnConflict } from '../../src/kube/errors.ts';
import { keyText, type KubeObject } from '../../src/kube/objects.ts';
import { updateStatus } from '../../src/kube/status.ts';
import type { Lifecycle, ManagedObject } from '../../src/runtime/lifecycle.ts';
import { observe } from '../../src/runtime/observation.ts';
import type { Referrer } from '../../src/runtime/references.ts';
import { workflowIdOf, type Precondition } from '../../temporal/contract.ts';
import type { GuestCluster } from '../providers/harvester/marks.ts';
import {
  checkAvailable,
  fetchHarvesterId,
  RequestRefused,
  StillWaiting,
  withHarvester,
  type HarvesterSession,
} from '../providers/harvester/session.ts';
import { cancellation } from '../runtime/boundary.ts';
import { writeReport } from '../runtime/lifecycle.ts';
import { getIfCurrent } from '../runtime/precondition.ts';

type Housed = ManagedObject & { status?: { home?: HarvesterLocation } };

/** One object of the provider, and the means to work on it. */
export class Step<T extends Housed, Inputs> {
  readonly #hub: KubeClient;
  readonly #lifecycle: Lifecycle<T, Inputs>;
  readonly #precondition: Precondition;

  constructor(hub: KubeClient, lifecycle: Lifecycle<T, Inputs>, precondition: Precondition) {
    this.#hub = hub;
    this.#lifecycle = lifecycle;
    this.#precondition = precondition;
  }

  /** Cluster API's pause is on another object, so the precondition alone does not cover it. */
  async read(): Promise<T> {
    const object = await getIfCurrent(this.#hub, this.#lifecycle, this.#precondition);
    if ((await observe(this.#lifecycle, object, this.#hub)).paused) throw new Superseded();
    return object;
  }

  /** Before anything is made there, so that a deletion knows that there may be something to remove. */
  async recordHome(harvester: HarvesterSession): Promise<void> {
    const { identitySecret, targetNamespace } = harvester.home;
    const home = {
      identitySecret,
      targetNamespace,
      harvesterID: await fetchHarvesterId(harvester),
    };
    await updateStatus(
      this.#hub,
      this.#lifecycle.kind,
      () => this.read(),
      ({ status }) => ({ ...status, home }),
    );
  }

  /** Cluster API expects a provider's results in spec. Writing them starts the next pass. */
  publish(spec: object): Promise<void> {
    return retryOnConflict(async () => {
      const { metadata } = await this.read();
      await this.#hub.patch(this.#lifecycle.kind, metadata, {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec,
      });
    });
  }

  /** An error that will be retried is shown in status meanwhile. `stage` is the step's condition. */
  async onHarvester<Result>(
    object: T,
    home: HarvesterLocation,
    work: (harvester: HarvesterSession) => Promise<Result>,
    stage?: string,
  ): Promise<Result> {
    const referrer = referrerOf(object);
    try {
      return await withHarvester(
        { hub: this.#hub, home, referrer, signal: cancellation() },
        async (harvester) => {
          await checkSameHarvester(harvester, object.status?.home);
          return work(harvester);
        },
      );
    } catch (thrown) {
      const error = mayPass(thrown, object)
        ? new StillWaiting(`Harvester refused: ${thrown.answer}`)
        : thrown;
      if (error instanceof Stalled || error instanceof Superseded || cancellation().aborted) {
        throw error;
      }
      const isWaiting = error instanceof StillWaiting;
      await writeReport(this.#hub, this.#lifecycle, this.#precondition, {
        state: object.metadata.deletionTimestamp ? 'Deleting' : 'Progressing',
        reason: isWaiting ? 'WaitingForHarvester' : 'HarvesterConnectionFailed',
        message: `${messageOf(error)}; Slipway keeps trying`,
        details: stage && { stage: isWaiting ? stage : 'HarvesterConnectionReady' },
      });
      throw error;
    }
  }
}

/** On any other cluster, everything would look as if it had been deleted. */
async function checkSameHarvester(
  harvester: HarvesterSession,
  recorded: HarvesterLocation | undefined,
): Promise<void> {
  if (!recorded?.harvesterID) return checkAvailable(harvester);
  if (recorded.harvesterID === (await fetchHarvesterId(harvester))) return;
  throw new Stalled(
    'NotHarvester',
    `Secret ${keyText(harvester.home.identitySecret)} now leads to another cluster than the one that ${harvester.referrer.name} is on; correct its kubeconfig, or if Harvester was rebuilt, remove status.home and run "slipway retry"`,
  );
}

/** A rollout waits for the old VM's share of a quota, and a deletion for whatever still uses a thing. */
const mayPass = (error: unknown, { metadata }: KubeObject): error is RequestRefused =>
  error instanceof RequestRefused &&
  (metadata.deletionTimestamp !== undefined || error.isOverQuota);

export const referrerOf = ({ kind, metadata }: KubeObject): Referrer => ({
  name: `${kind} ${metadata.name}`,
  namespace: metadata.namespace ?? '',
});

export const guestOf = (
  { metadata }: HarvesterCluster,
  owner: KubeObject | undefined,
): GuestCluster => ({
  id: digest(keyText(metadata)),
  namespace: metadata.namespace ?? '',
  name: metadata.name,
  clusterName: owner?.metadata.name ?? metadata.name,
});

export const ownerNameOf = ({ metadata: { namespace, name } }: KubeObject): string =>
  workflowIdOf({ kind: 'HarvesterMachine', namespace, name });
