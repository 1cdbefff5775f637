import { awaitingSigner, withRenewal } from '../src/domain/credential-report.ts';
import type { Report } from '../src/domain/status.ts';
import type { CopyFacts } from '../src/lifecycles/resource-slice.ts';
import type { Subject, Ticket } from '../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from './lifecycle.ts';
import { replicate, withdraw } from './replicated.ts';
import { onMember, onProvider } from './steps.ts';

/** A request for resources: sent on the consumer, granted and enforced on the provider. */
export const resourceSlice = (subject: Subject<'ResourceSlice'>): Promise<void> =>
  runLifecycle(subject, { converge: sendOrAnswer, finalize: remove });

async function sendOrAnswer({ ticket, facts }: Pass<'ResourceSlice'>): Promise<Report> {
  if (facts.role === 'copy') return answer(ticket, facts);
  if (!facts.isComplete && !facts.obstacle) {
    await onMember('Fill in its IDs and its request').completeSlice(ticket);
  }
  return replicate(ticket, facts);
}

async function answer(
  ticket: Ticket,
  { obstacle, isDrained, usesIam }: CopyFacts,
): Promise<Report> {
  if (obstacle) {
    await onMember('Suspend its grant, if it has one').suspendSlice(ticket, obstacle.message);
    return { state: 'NotReady', ...obstacle };
  }
  if (isDrained) return onMember('Deny its resources').denySlice(ticket, 'its Tenant is drained');
  const { issuance, refusal } = await onProvider(
    'Check its request and issue its credential',
    usesIam,
  ).authenticateSlice(ticket);
  if (!issuance) return onMember('Deny its resources').denySlice(ticket, refusal);
  if (!issuance.isUsable) return awaitingSigner(issuance, Date.now());
  const granted = await onMember('Grant resources, under a quota').grantSlice(ticket);
  return withRenewal(granted, issuance, Date.now());
}

async function remove({ ticket, facts }: Pass<'ResourceSlice'>): Promise<Finished> {
  if (facts.role === 'original') return withdraw(ticket);
  await onProvider('Take back its grant and its credential', facts.usesIam).revokeSlice(ticket);
  return FINISHED;
}
