// The first half of the provider's answer to a ResourceSlice: its credential.
import { timestamp } from '../../../src/api/status.ts';
import { required } from '../../../src/common/failures.ts';
import { truncate } from '../../../src/common/text.ts';
import {
  optionalTimestamp,
  type CredentialState,
} from '../../../src/peering/credentials/credential-report.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { findSliceClass } from '../../../src/peering/grants/offer.ts';
import { describeResources } from '../../../src/peering/grants/resources.ts';
import { listSlicesWithCredential } from '../../../src/peering/peers/credential-records.ts';
import { fetchTenant } from '../../../src/peering/peers/lookups.ts';
import { pinnedKeyOf } from '../../../src/peering/slices/copy.ts';
import { isGrantForged, whyAuthenticationDenied } from '../../../src/peering/slices/decisions.ts';
import {
  NO_GRANT,
  withoutSliceCondition,
  withSliceCondition,
} from '../../../src/peering/slices/status.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { issueCredential } from '../credentials/issue.ts';
import { fetchUndrainedTenant } from '../replication/copies.ts';
import { fetchGrant, loadSliceContext, type SliceContext } from './context.ts';

export const sliceAuthenticationActivities = (dependencies: MemberDependencies) => ({
  /** Undefined if authentication is denied. The Authentication condition then says why. */
  async authenticateSlice(
    precondition: Precondition<'ResourceSlice'>,
  ): Promise<CredentialState | undefined> {
    const context = await loadSliceContext(dependencies, precondition);
    const { member, scope, object: copy, principal, setStatus } = context;
    const { namespace } = precondition;
    const tenant = await fetchUndrainedTenant(copy, scope, member);
    await clearForgedGrant(context, precondition.inputsDigest);

    const [tenantWithSameUser, slicesWithCredential] = await Promise.all([
      fetchTenant(member, loginOf(principal).user),
      listSlicesWithCredential(member, principal.consumer, namespace),
    ]);
    const denial = await whyAuthenticationDenied({
      scope,
      copy,
      tenant,
      tenantWithSameUser,
      slicesWithCredential,
    });
    if (denial) {
      await setStatus((slice) => ({
        ...slice.status,
        authParams: undefined,
        renewsAt: undefined,
        conditions: withSliceCondition(slice, 'Authentication', 'Denied', denial),
      }));
      return undefined;
    }

    const { authParams, credential } = await issueCredential(context, {
      principal,
      namespace,
      csr: required(copy.spec?.csr, 'spec.csr'),
      fingerprint: pinnedKeyOf(tenant),
      proxyURL: tenant.spec?.proxyURL,
    });
    await setStatus((slice) => ({
      ...slice.status,
      authParams,
      renewsAt: optionalTimestamp(credential.renewsAt),
      // While the signer is late the condition is left out, because Denied would make the consumer delete its Identity.
      conditions: authParams
        ? withSliceCondition(slice, 'Authentication', 'Accepted')
        : withoutSliceCondition(slice, 'Authentication'),
    }));
    return credential;
  },
});

async function clearForgedGrant(context: SliceContext, inputsDigest: string): Promise<void> {
  const { scope, object: copy } = context;
  const claimed = copy.status?.resources;
  if (!claimed || !findSliceClass(scope, copy)) return;
  if (!isGrantForged(copy, await fetchGrant(context), inputsDigest)) return;
  const notice = `At ${timestamp(new Date())} status.resources said ${truncate(describeResources(claimed), 300)}, which the provider had not granted. Only the provider's own records count; request resources in spec.resources`;
  await context.setStatus((slice) => ({
    ...slice.status,
    ...NO_GRANT,
    notice,
    conditions: withoutSliceCondition(slice, 'Resources'),
  }));
}
