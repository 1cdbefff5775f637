import type { Report } from '../../src/api/status.ts';
import { withRenewal } from '../../src/peering/credentials/credential-report.ts';
import type { Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { memberActivity, onProvider } from './activities.ts';

/** A consumer as its provider knows it: verified, given its rights, and kept in a valid credential. */
export const tenant = (subject: Subject<'Tenant'>): Promise<void> =>
  runLifecycle(subject, { converge: answer, finalize: dismiss });

async function answer({ precondition, inputs }: Pass<'Tenant'>): Promise<Report> {
  const { misplacement, condition, shakesHands, usesIam } = inputs;
  if (condition === 'Drained') {
    await memberActivity('Remove its rights and slices').drainTenant(precondition);
    return {
      state: 'NotReady',
      reason: 'Drained',
      message: 'Drained: it has no rights and no slices until spec.tenantCondition is Active again',
    };
  }
  if (misplacement) return { state: 'Stalled', ...misplacement };

  const ready: Report = {
    state: 'Ready',
    reason: condition,
    message:
      condition === 'Cordoned'
        ? 'Cordoned: its pods run on, but it gets no new pods or grants'
        : 'Accepted',
  };
  await memberActivity(
    shakesHands ? 'Verify its signature and request' : 'Check its ID',
  ).verifyTenant(precondition);
  await memberActivity('Grant its rights').bindTenant(precondition);
  if (!shakesHands) {
    return {
      ...ready,
      message: `${ready.message}. There was no handshake, so an administrator supplies its login`,
    };
  }
  const issuance = await onProvider('Issue its credential', usesIam).issueToTenant(precondition);
  return withRenewal(ready, issuance, Date.now());
}

async function dismiss({ precondition, inputs }: Pass<'Tenant'>): Promise<Finished> {
  await memberActivity('Remove its rights and slices').drainTenant(precondition);
  await onProvider('Withdraw its credentials and nonce', inputs.usesIam).forgetTenant(precondition);
  return FINISHED;
}
