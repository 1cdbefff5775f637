// The call that a slice must pass before it is Ready.
import { liqoLabels } from '../../../src/api/liqo-names.ts';
import { shadowPods } from '../../../src/api/liqo-offloading.ts';
import type { ResourceSlice } from '../../../src/api/liqo.ts';
import type { Report } from '../../../src/api/status.ts';
import { messageOf, required } from '../../../src/common/failures.ts';
import { pollFor } from '../../../src/common/wait.ts';
import { pods } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { hasCode, ignoring } from '../../../src/kube/errors.ts';
import { metadataOf } from '../../../src/kube/objects.ts';
import { WORKLOAD_REASONS, type Placement } from '../../../src/peering/slices/placement.ts';
import { trialPodSpec } from '../../../src/peering/slices/trial-pod.ts';
import { cancellation } from '../../runtime/boundary.ts';

/** A new namespace takes a moment to get its ServiceAccount, and a new binding to reach the authorizer. */
const SETTLING_MS = 10_000;
/** The provider's admission can change without any change to an object that Slipway watches. */
const RETRY_MS = 30_000;
/** A refusal quotes the name. If it differed each time, every retry would change status and wake the Peering. */
const POD_NAME = 'slipway-trial';

export interface Trial {
  slice: ResourceSlice;
  /** The consumer's cluster ID. */
  consumer: string;
  placement: Placement;
  /** The report to give if the slice passes. */
  granted: Report;
}

/** `provider` has the slice's own credential, and is closed afterwards. Nothing is created. */
export async function tryToRunPod(provider: KubeClient, trial: Trial): Promise<Report> {
  const signal = cancellation();
  let failure: unknown;
  const hasPassed = await pollFor(
    () =>
      checkPodAdmitted(provider.until(signal), trial).then(
        () => true,
        (error: unknown) => {
          signal.throwIfAborted();
          failure = error;
          return false;
        },
      ),
    { timeoutMs: SETTLING_MS, intervalMs: 1000, signal },
  ).finally(() => provider.close());
  if (hasPassed) return trial.granted;
  return {
    state: 'NotReady',
    reason: WORKLOAD_REASONS.cannotRunPods,
    message: `${trial.granted.message}. A dry run of a Pod with the slice's credential failed: ${messageOf(failure)}; ask the provider's administrator, or start a Pod that the provider admits`,
    wakeAt: Date.now() + RETRY_MS,
  };
}

/** A dry run passes through authentication, RBAC, admission and the quota, as a real Pod would. */
async function checkPodAdmitted(
  provider: KubeClient,
  { slice, consumer, placement }: Trial,
): Promise<void> {
  const namespace = required(placement.namespace, "the slice's namespace");
  const key = { namespace, name: POD_NAME };
  const pod = trialPodSpec(slice.status?.nodeSelector);
  const options = { dryRun: true };
  try {
    if (placement.map) {
      const metadata = { ...key, labels: { [liqoLabels.podOrigin]: consumer } };
      await provider.create(shadowPods, { metadata, spec: { pod } }, options);
    } else {
      await provider.create(pods, { metadata: key, spec: pod }, options);
    }
  } catch (error) {
    // A slice is refused one more Pod if it is full or cordoned, or has one of that name. The Pods that it has are proof enough.
    const hasPods =
      hasCode(error, 400, 403, 409, 422) &&
      (await checkHasPods(provider, namespace).catch(ignoring(403)));
    if (!hasPods) throw error;
  }
}

async function checkHasPods(provider: KubeClient, namespace: string): Promise<boolean> {
  for await (const { items } of provider.pages(metadataOf(pods), { namespace, pageSize: 1 })) {
    if (items.length > 0) return true;
  }
  return false;
}
