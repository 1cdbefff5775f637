import type { Report } from '../../src/api/status.ts';
import { withRenewal } from '../../src/peering/credentials/credential-report.ts';
import { findTenantProblem } from '../../src/peering/tenants/eligibility.ts';
import type { Subject } from '../../temporal/contract.ts';
import { FINISHED, runLifecycle, type Finished, type Pass } from '../runtime/lifecycle.ts';
import { credentialActivity, memberActivity } from './activities.ts';

/** A consumer as its provider knows it. The provider verifies it, grants its rights, and keeps its credential valid. */
export const tenant = (subject: Subject<'Tenant'>): Promise<void> =>
  runLifecycle(subject, { converge: accept, finalize: remove });

async function accept({ precondition, inputs }: Pass<'Tenant'>): Promise<Report> {
  const { condition, requiresHandshake, usesIam } = inputs;
  if (condition === 'Drained') {
    await memberActivity("Remove the consumer's rights and slices").drainTenant(precondition);
    return {
      state: 'NotReady',
      reason: 'Drained',
      message:
        'Drained: the consumer has no rights and no slices until spec.tenantCondition is Active again',
    };
  }
  const problem = findTenantProblem(inputs);
  if (problem) return { state: 'Stalled', ...problem };

  await memberActivity(
    requiresHandshake ? 'Verify the signature and the CSR' : 'Check the cluster ID',
  ).verifyTenant(precondition);
  await memberActivity("Grant the consumer's rights").bindTenant(precondition);
  const ready: Report = {
    state: 'Ready',
    reason: condition,
    message:
      condition === 'Cordoned'
        ? "Cordoned: the consumer's pods keep running, but it gets no new pods or grants"
        : 'Accepted',
  };
  if (!requiresHandshake) {
    return {
      ...ready,
      message: `${ready.message}. There was no handshake, so an administrator must supply the consumer's login`,
    };
  }
  const credential = await credentialActivity(
    'Issue the credential',
    usesIam,
  ).issueTenantCredential(precondition);
  return withRenewal(ready, credential, Date.now());
}

async function remove({ precondition, inputs }: Pass<'Tenant'>): Promise<Finished> {
  await memberActivity("Remove the consumer's rights and slices").drainTenant(precondition);
  await credentialActivity('Withdraw the credentials and the nonce', inputs.usesIam).forgetTenant(
    precondition,
  );
  return FINISHED;
}
