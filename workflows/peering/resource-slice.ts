import type { Report } from '../../src/api/status.ts';
import { awaitingSigner, withRenewal } from '../../src/peering/credentials/credential-report.ts';
import type { CopyInputs } from '../../src/peering/lifecycles/resource-slice.ts';
import type { Subject, Precondition } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { memberActivity, onProvider } from './activities.ts';
import { replicate, withdraw } from './replicated.ts';

/** A request for resources: sent on the consumer, granted and enforced on the provider. */
export const resourceSlice = (subject: Subject<'ResourceSlice'>): Promise<void> =>
  runLifecycle(subject, { converge: sendOrAnswer, finalize: remove });

async function sendOrAnswer({ precondition, inputs }: Pass<'ResourceSlice'>): Promise<Report> {
  if (inputs.role === 'copy') return answer(precondition, inputs);
  if (!inputs.isComplete && !inputs.obstacle) {
    await memberActivity('Fill in its IDs and its request').completeSlice(precondition);
  }
  return replicate(precondition, inputs);
}

async function answer(
  precondition: Precondition,
  { obstacle, isDrained, usesIam }: CopyInputs,
): Promise<Report> {
  if (obstacle) {
    await memberActivity('Suspend its grant, if it has one').suspendSlice(
      precondition,
      obstacle.message,
    );
    return { state: 'NotReady', ...obstacle };
  }
  if (isDrained) {
    return memberActivity('Deny its resources').denySlice(precondition, 'its Tenant is drained');
  }
  const { issuance, refusal } = await onProvider(
    'Check its request and issue its credential',
    usesIam,
  ).authenticateSlice(precondition);
  if (!issuance) return memberActivity('Deny its resources').denySlice(precondition, refusal);
  if (!issuance.isUsable) return awaitingSigner(issuance, Date.now());
  const granted = await memberActivity('Grant resources, under a quota').grantSlice(precondition);
  return withRenewal(granted, issuance, Date.now());
}

async function remove({ precondition, inputs }: Pass<'ResourceSlice'>): Promise<Finished> {
  if (inputs.role === 'original') return withdraw(precondition);
  await onProvider('Take back its grant and its credential', inputs.usesIam).revokeSlice(
    precondition,
  );
  return FINISHED;
}
