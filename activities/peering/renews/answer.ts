// The provider's side of a Renew. It signs nothing itself: it asks the workflow of the Tenant or the slice to.
import { annotationOf, peeringMarks } from '../../../src/api/liqo-names.ts';
import type { Renew } from '../../../src/api/liqo.ts';
import { Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { secrets, type Secret } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { renewLifecycle } from '../../../src/peering/renews/lifecycle.ts';
import { fetchRenewTarget, whyInvalidRenewCsr } from '../../../src/peering/renews/target.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext } from '../common/context.ts';
import { fetchUndrainedTenant } from '../replication/copies.ts';

export const renewActivities = (dependencies: MemberDependencies) => ({
  /** False while the certificate that the Renew asks for is still to come. */
  async answerRenew(precondition: Precondition<'Renew'>): Promise<boolean> {
    const {
      member,
      scope,
      object: renew,
      setStatus,
    } = await loadObjectContext(dependencies, renewLifecycle, precondition);
    const tenant = await fetchUndrainedTenant(renew, scope, member);
    const target = (await fetchRenewTarget(renew, tenant, member)) ?? throwSuperseded();
    const { csr } = renew.spec ?? {};
    if (csr) {
      const flaw = await whyInvalidRenewCsr(csr, target, tenant, scope.clusterID);
      if (flaw) {
        await setStatus(({ status }) => ({ ...status, authParams: undefined }));
        throw new Stalled(
          'InvalidCSR',
          `spec.csr ${flaw}; generate it with the identity's own subject and key`,
        );
      }
      await askForCertificate(member, renew, target.record);
      if (!hasReached(target.record, peeringMarks.renewalServed, renew)) return false;
    }
    const { authParams } = target;
    if (!authParams) return false;
    await setStatus(({ status }) => ({ ...status, authParams }));
    return true;
  },
});

/** Orders Renews by age, so that each brings one new certificate however often its workflow runs. */
const sequenceKeyOf = ({ metadata }: Renew): string =>
  `${metadata.creationTimestamp}/${metadata.uid}`;

/** Whether an annotation of the credential record names this Renew or a later one. */
function hasReached(record: Secret, annotation: string, renew: Renew): boolean {
  const latest = annotationOf(record, annotation);
  return latest !== undefined && latest >= sequenceKeyOf(renew);
}

/** The annotation is an input of the Tenant's or the slice's workflow, so writing it wakes that workflow. */
async function askForCertificate(
  provider: KubeClient,
  renew: Renew,
  record: Secret,
): Promise<void> {
  if (hasReached(record, peeringMarks.renewalAsked, renew)) return;
  await provider.patch(secrets, record.metadata, {
    metadata: {
      resourceVersion: record.metadata.resourceVersion,
      annotations: { [peeringMarks.renewalAsked]: sequenceKeyOf(renew) },
    },
  });
}
