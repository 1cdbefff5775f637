import { liqoLabels, liqoNames } from '../../../src/api/liqo-names.ts';
import { identities } from '../../../src/api/liqo.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { keyText } from '../../../src/kube/objects.ts';
import { optionalTimestamp } from '../../../src/peering/credentials/credential-report.ts';
import { validityOf } from '../../../src/peering/credentials/validity.ts';
import { identityLifecycle } from '../../../src/peering/identities/lifecycle.ts';
import {
  keyTypeAnnotationOf,
  ownerLabelOf,
  retryAnnotationOf,
} from '../../../src/peering/peerings/marks.ts';
import { observeIdentity } from '../../../src/peering/peerings/observed-state.ts';
import { toIdentityReport, type PeeringDetails } from '../../../src/peering/peerings/status.ts';
import { fetchControlPlaneIdentity, fetchTenant } from '../../../src/peering/peers/lookups.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { createOrUpdate } from '../common/writes.ts';
import { checkInputsObserved, waitForAnswer, type PartResult } from './answers.ts';
import { loadPeeringContext, type PeeringContext } from './context.ts';
import { forwardRenewalRequest } from './renewal-request.ts';
import { ensureTenantNamespace } from './tenant-namespace.ts';

export type IdentityResult = PartResult & Pick<PeeringDetails, 'kubeconfigSecret' | 'expiresAt'>;

export const applyIdentityActivities = (dependencies: MemberDependencies) => ({
  async applyIdentity(precondition: Precondition<'Peering'>): Promise<IdentityResult> {
    const context = await loadPeeringContext(dependencies, precondition);
    await writeIdentity(context);
    await forwardRenewalRequest(context);
    const observed = await waitForAnswer({
      fetch: () => observeIdentity(context),
      toReport: toIdentityReport,
      checkCurrent: ({ identity }) =>
        checkInputsObserved(dependencies.reader, context.consumer, identityLifecycle, identity),
    });
    const { metadata, spec, status } = observed.identity ?? {};
    const secretName = status?.kubeconfigSecretRef?.name;
    return {
      report: toIdentityReport(observed),
      fingerprint: observed.fingerprint,
      kubeconfigSecret: secretName && keyText({ namespace: metadata?.namespace, name: secretName }),
      expiresAt: optionalTimestamp(validityOf(spec?.authParams?.signedCRT)?.expiresAt),
    };
  },
});

/** Copies the credential from the provider's Tenant into the consumer's control-plane Identity. */
async function writeIdentity({ peering, consumer, provider }: PeeringContext): Promise<void> {
  const { clusterID } = provider;
  const namespace = await ensureTenantNamespace(consumer, clusterID);
  await retryOnConflict(async () => {
    const [tenant, existing] = await Promise.all([
      fetchTenant(provider.member, consumer.clusterID),
      fetchControlPlaneIdentity(consumer.member, clusterID),
    ]);
    const authParams = tenant?.status?.authParams ?? throwSuperseded();
    await createOrUpdate(consumer.member, identities, existing, {
      metadata: {
        namespace,
        name: liqoNames.controlPlaneIdentity(clusterID),
        labels: { [liqoLabels.peer]: clusterID, ...ownerLabelOf(peering) },
        annotations: { ...keyTypeAnnotationOf(peering), ...retryAnnotationOf(peering) },
      },
      spec: {
        clusterID,
        type: 'ControlPlane',
        authParams,
        namespace: tenant?.status?.tenantNamespace,
      },
    });
  });
}
