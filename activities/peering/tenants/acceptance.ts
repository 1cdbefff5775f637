import { liqoLabels, peeringMarks, peerOf } from '../../../src/api/liqo-names.ts';
import { tenants } from '../../../src/api/liqo.ts';
import { required, Stalled, throwSuperseded } from '../../../src/common/failures.ts';
import { secrets } from '../../../src/kube/builtin.ts';
import {
  optionalTimestamp,
  type CredentialState,
} from '../../../src/peering/credentials/credential-report.ts';
import { listNonceSecrets } from '../../../src/peering/peers/lookups.ts';
import { isTrustedKey } from '../../../src/peering/peers/scope.ts';
import { requiresHandshake } from '../../../src/peering/tenants/spec.ts';
import { verifyTenantKey } from '../../../src/peering/tenants/verification.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { issueCredential } from '../credentials/issue.ts';
import { bindConsumer, checkNoInheritedRights } from '../grants/bindings.ts';
import { loadTenantContext } from './context.ts';
import { removeRightsAndCopies } from './removal.ts';

export const tenantAcceptanceActivities = (dependencies: MemberDependencies) => ({
  /** Stalls unless the Tenant proves a key that the provider accepts. That key is then pinned in status. */
  async verifyTenant(precondition: Precondition<'Tenant'>): Promise<void> {
    const context = await loadTenantContext(dependencies, precondition);
    const { member, scope, object: tenant, consumer } = context;
    if (!peerOf(tenant)) {
      await member.patch(tenants, tenant.metadata, {
        metadata: { labels: { [liqoLabels.peer]: consumer } },
      });
    }
    if (!tenant.status?.tenantNamespace) await checkNoInheritedRights(member, tenant, consumer);
    if (!requiresHandshake(tenant)) return;

    const pinned = tenant.status?.keyFingerprint;
    if (pinned && !isTrustedKey(scope, pinned)) await removeRightsAndCopies(context);
    const nonceSecrets = await listNonceSecrets(member, liqoLabels.nonce);
    const key = await verifyTenantKey(scope, tenant, consumer, nonceSecrets);
    if ('reason' in key) throw new Stalled(key.reason, key.message);

    const { metadata } = key.nonceSecret;
    await member.patch(secrets, metadata, {
      metadata: {
        resourceVersion: metadata.resourceVersion,
        annotations: { [peeringMarks.usedBy]: key.fingerprint },
      },
    });
    await context.setStatus(({ status }) => ({ ...status, keyFingerprint: key.fingerprint }));
  },

  async bindTenant(precondition: Precondition<'Tenant'>): Promise<void> {
    const {
      member,
      object: tenant,
      consumer,
      setStatus,
    } = await loadTenantContext(dependencies, precondition);
    await bindConsumer(member, tenant, consumer);
    const noCredential = { authParams: undefined, expiresAt: undefined, renewsAt: undefined };
    await setStatus(({ status }) => ({
      ...status,
      tenantNamespace: precondition.namespace,
      ...(!requiresHandshake(tenant) && noCredential),
    }));
  },
});

export const tenantCredentialActivities = (dependencies: MemberDependencies) => ({
  async issueTenantCredential(precondition: Precondition<'Tenant'>): Promise<CredentialState> {
    const context = await loadTenantContext(dependencies, precondition);
    const { spec, status } = context.object;
    const { authParams, credential } = await issueCredential(context, {
      principal: { consumer: context.consumer },
      namespace: precondition.namespace,
      csr: required(spec?.csr, 'spec.csr'),
      fingerprint: status?.keyFingerprint ?? throwSuperseded(),
      proxyURL: spec?.proxyURL,
    });
    await context.setStatus((tenant) => ({
      ...tenant.status,
      authParams,
      expiresAt: optionalTimestamp(credential.expiresAt),
      renewsAt: optionalTimestamp(credential.renewsAt),
    }));
    return credential;
  },
});
