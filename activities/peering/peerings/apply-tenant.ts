import { liqoLabels } from '../../../src/api/liqo-names.ts';
import { tenants } from '../../../src/api/liqo.ts';
import { throwSuperseded } from '../../../src/common/failures.ts';
import { retryOnConflict } from '../../../src/kube/errors.ts';
import { bytesOf } from '../../../src/peering/credentials/base64.ts';
import { createCsr, verifyCsr } from '../../../src/peering/credentials/csr.ts';
import {
  encodePublicKey,
  keyFingerprintOf,
  typeOfKey,
} from '../../../src/peering/credentials/keys.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { ownerLabelOf, retryAnnotationOf } from '../../../src/peering/peerings/marks.ts';
import { observeTenant } from '../../../src/peering/peerings/observed-state.ts';
import { findKeyTypeProblem } from '../../../src/peering/peerings/provider-abilities.ts';
import { toTenantReport } from '../../../src/peering/peerings/status.ts';
import { fetchTenant, listNonceSecrets } from '../../../src/peering/peers/lookups.ts';
import { tenantLifecycle } from '../../../src/peering/tenants/lifecycle.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { stallOn } from '../common/problems.ts';
import { createOrUpdate } from '../common/writes.ts';
import { checkInputsObserved, waitForAnswer, type PartResult } from './answers.ts';
import { ensureConsumerKey } from './consumer-key.ts';
import { loadPeeringContext, type PeeringContext } from './context.ts';
import { ensureTenantNamespace } from './tenant-namespace.ts';

export const applyTenantActivities = (dependencies: MemberDependencies) => ({
  async applyTenant(precondition: Precondition<'Peering'>): Promise<PartResult> {
    const context = await loadPeeringContext(dependencies, precondition);
    await writeTenant(context);
    const observed = await waitForAnswer({
      fetch: () => observeTenant(context),
      toReport: toTenantReport,
      checkCurrent: ({ tenant }) =>
        checkInputsObserved(dependencies.reader, context.provider, tenantLifecycle, tenant),
    });
    return { report: toTenantReport(observed), fingerprint: observed.fingerprint };
  },
});

async function writeTenant({ peering, consumer, provider }: PeeringContext): Promise<void> {
  const { clusterID } = consumer;
  const [key, onProvider, onConsumer] = await Promise.all([
    ensureConsumerKey(peering, consumer),
    ensureTenantNamespace(provider, clusterID),
    ensureTenantNamespace(consumer, provider.clusterID),
  ]);
  stallOn(findKeyTypeProblem(provider.name, provider, typeOfKey(key)));
  const [signed] = await listNonceSecrets(consumer.member, liqoLabels.signedNonce, {
    namespace: onConsumer,
    peer: provider.clusterID,
  });
  const signature = signed?.data?.signedNonce ?? throwSuperseded();
  const login = loginOf({ consumer: clusterID });
  await retryOnConflict(async () => {
    const existing = await fetchTenant(provider.member, clusterID);
    // A valid CSR is kept, because a new one would have different bytes.
    const { flaw } = await verifyCsr(bytesOf(existing?.spec?.csr), login, keyFingerprintOf(key));
    const csr = flaw ? (await createCsr(login, key)).toString('base64') : existing?.spec?.csr;
    await createOrUpdate(provider.member, tenants, existing, {
      metadata: {
        namespace: onProvider,
        name: clusterID,
        labels: { [liqoLabels.peer]: clusterID, ...ownerLabelOf(peering) },
        annotations: retryAnnotationOf(peering),
      },
      spec: {
        // The provider's administrator owns these two fields, so existing values win.
        authzPolicy: 'KeysExchange',
        tenantCondition: 'Active',
        ...existing?.spec,
        clusterID,
        publicKey: encodePublicKey(key).toString('base64'),
        csr,
        signature,
        proxyURL: peering.spec.proxyURL,
      },
    });
  });
}
