import type { Report } from '../../src/api/status.ts';
import {
  awaitingSignerReport,
  withRenewal,
} from '../../src/peering/credentials/credential-report.ts';
import { findSliceProblem } from '../../src/peering/slices/eligibility.ts';
import type { OriginalSliceInputs, SliceCopyInputs } from '../../src/peering/slices/inputs.ts';
import type { Precondition, Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { credentialActivity, memberActivity } from './activities.ts';
import { copyToProvider, deleteFromProvider } from './replicated.ts';

type SlicePrecondition = Precondition<'ResourceSlice'>;

/** A request for resources. The consumer sends it, and the provider grants and enforces it. */
export const resourceSlice = (subject: Subject<'ResourceSlice'>): Promise<void> =>
  runLifecycle(subject, {
    converge: ({ precondition, inputs }) =>
      inputs.role === 'original' ? send(precondition, inputs) : answer(precondition, inputs),
    finalize: remove,
  });

async function send(precondition: SlicePrecondition, inputs: OriginalSliceInputs): Promise<Report> {
  const problem = findSliceProblem(inputs);
  if (problem) return { state: 'NotReady', ...problem };
  if (!inputs.isComplete) {
    await memberActivity('Fill in the cluster IDs and the CSR').completeSliceSpec(precondition);
  }
  const result = await copyToProvider((step) => step.replicateSlice(precondition));
  if ('state' in result) return result;
  return memberActivity("Try a Pod with the slice's credential").trySlice(precondition, result);
}

async function answer(precondition: SlicePrecondition, inputs: SliceCopyInputs): Promise<Report> {
  const deny = (cause: string): Promise<Report> =>
    memberActivity('Deny the resources').denySlice(precondition, cause);

  const problem = findSliceProblem(inputs);
  if (problem) {
    await memberActivity('Suspend the grant, if there is one').suspendSlice(
      precondition,
      problem.message,
    );
    return { state: 'NotReady', ...problem };
  }
  if (inputs.tenantCondition === 'Drained') return deny('the Tenant is drained');

  const credential = await credentialActivity(
    'Verify the CSR and issue the credential',
    inputs.usesIam,
  ).authenticateSlice(precondition);
  if (!credential) return deny('authentication is denied');
  if (!credential.isUsable) return awaitingSignerReport(credential, Date.now());
  const report = await memberActivity('Grant resources, under a quota').grantSlice(precondition);
  return withRenewal(report, credential, Date.now());
}

async function remove({ precondition, inputs }: Pass<'ResourceSlice'>): Promise<Finished> {
  if (inputs.role === 'original') {
    return deleteFromProvider((step) => step.deleteSliceCopy(precondition));
  }
  await credentialActivity('Revoke the grant and the credential', inputs.usesIam).revokeSlice(
    precondition,
  );
  return FINISHED;
}
