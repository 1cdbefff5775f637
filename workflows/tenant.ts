import { withRenewal } from '../src/domain/credential-report.ts';
import type { Report } from '../src/domain/status.ts';
import type { Subject } from '../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { onMember, onProvider } from './steps.ts';

/** A consumer as its provider knows it: verified, given its rights, and kept in a valid credential. */
export const tenant = (subject: Subject<'Tenant'>): Promise<void> =>
  runLifecycle(subject, { converge: answer, finalize: dismiss });

async function answer({ ticket, facts }: Pass<'Tenant'>): Promise<Report> {
  const { misplacement, condition, shakesHands, usesIam } = facts;
  if (condition === 'Drained') {
    await onMember('Remove its rights and slices').drainTenant(ticket);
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
  await onMember(shakesHands ? 'Verify its signature and request' : 'Check its ID').verifyTenant(
    ticket,
  );
  await onMember('Grant its rights').bindTenant(ticket);
  if (!shakesHands) {
    return {
      ...ready,
      message: `${ready.message}. There was no handshake, so an administrator supplies its login`,
    };
  }
  const issuance = await onProvider('Issue its credential', usesIam).issueToTenant(ticket);
  return withRenewal(ready, issuance, Date.now());
}

async function dismiss({ ticket, facts }: Pass<'Tenant'>): Promise<Finished> {
  await onMember('Remove its rights and slices').drainTenant(ticket);
  await onProvider('Withdraw its credentials and nonce', facts.usesIam).forgetTenant(ticket);
  return FINISHED;
}
