import { timestamp, type Report } from '../../src/api/status.ts';
import type { Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { memberActivity } from './activities.ts';

/** A consumer's credential for a provider, kept as a kubeconfig. What it owns goes with it. */
export const identity = (subject: Subject<'Identity'>): Promise<void> =>
  runLifecycle(subject, { converge: keepKubeconfig, finalize: () => Promise.resolve(FINISHED) });

async function keepKubeconfig({ precondition, inputs }: Pass<'Identity'>): Promise<Report> {
  if (inputs.fault) return { state: 'Stalled', ...inputs.fault };
  if (inputs.hasAnswers) {
    await memberActivity("Take the provider's newest credential").adoptRenewal(precondition);
  }
  const { secret, expiresAt } =
    await memberActivity('Write the kubeconfig').writeKubeconfig(precondition);
  if (inputs.asksForRenewal) {
    await memberActivity('Ask for a new certificate').askForRenewal(precondition);
  }

  const ready: Report = {
    state: 'Ready',
    reason: 'KubeconfigWritten',
    message: `Its kubeconfig is in Secret ${secret}`,
  };
  if (expiresAt === undefined) return ready;
  const expiry = timestamp(new Date(expiresAt));
  if (expiresAt > Date.now()) {
    return {
      ...ready,
      message: `${ready.message}, and works until ${expiry}`,
      reviewAt: expiresAt,
    };
  }
  return {
    state: 'NotReady',
    reason: 'Expired',
    message: `Its certificate expired at ${expiry}. A Peering between the two clusters brings a new one; without a Peering, copy status.authParams of the provider's Tenant into the control plane's Identity`,
  };
}
