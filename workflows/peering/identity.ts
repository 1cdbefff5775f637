import { timestamp, type Report } from '../../src/api/status.ts';
import { findIdentityProblem } from '../../src/peering/identities/eligibility.ts';
import type { Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Pass } from '../runtime/lifecycle.ts';
import { memberActivity } from './activities.ts';

/** Keeps a consumer's credential for a provider as a kubeconfig. Kubernetes deletes the objects that an Identity owns. */
export const identity = (subject: Subject<'Identity'>): Promise<void> =>
  runLifecycle(subject, { converge: keepKubeconfig, finalize: () => Promise.resolve(FINISHED) });

async function keepKubeconfig({ precondition, inputs }: Pass<'Identity'>): Promise<Report> {
  const problem = findIdentityProblem(inputs);
  if (problem) return { state: 'Stalled', ...problem };
  if (inputs.renewalsFingerprint) {
    await memberActivity("Take the provider's newest credential").adoptRenewal(precondition);
  }
  const { secret, expiresAt } =
    await memberActivity('Write the kubeconfig').writeKubeconfig(precondition);
  if (inputs.isRenewalRequested) {
    await memberActivity('Ask for a new certificate').requestRenewal(precondition);
  }

  const ready: Report = {
    state: 'Ready',
    reason: 'KubeconfigWritten',
    message: `The kubeconfig is in Secret ${secret}`,
  };
  if (expiresAt === undefined) return ready;
  const expiry = timestamp(new Date(expiresAt));
  if (expiresAt > Date.now()) {
    return {
      ...ready,
      message: `${ready.message}, and works until ${expiry}`,
      wakeAt: expiresAt,
    };
  }
  return {
    state: 'NotReady',
    reason: 'Expired',
    message: `The certificate expired at ${expiry}. A Peering between the two clusters brings the provider's newest certificate. Without a Peering, copy status.authParams of the provider's Tenant into the control-plane Identity`,
  };
}
