import {
  labelOf,
  liqoAnnotations,
  liqoLabels,
  peeringMarks,
  replicationLabelsFor,
} from '../../../src/api/liqo-names.ts';
import { identities, renews, type Identity, type Renew } from '../../../src/api/liqo.ts';
import { digest } from '../../../src/common/digest.ts';
import { required } from '../../../src/common/failures.ts';
import { createCsr } from '../../../src/peering/credentials/csr.ts';
import { loginOf } from '../../../src/peering/credentials/principals.ts';
import { identityLifecycle } from '../../../src/peering/identities/lifecycle.ts';
import {
  chooseNewestCredential,
  fetchRenews,
  isRenewalRequested,
  renewKeyOf,
  type RenewPurpose,
} from '../../../src/peering/identities/renewal.ts';
import type { Precondition } from '../../../temporal/contract.ts';
import type { MemberDependencies } from '../../members/dependencies.ts';
import { loadObjectContext, type ObjectContext } from '../common/context.ts';
import { createOrUpdate, isOwnedBy, ownerReferencesTo } from '../common/writes.ts';
import { fetchIdentityKey } from './private-key.ts';

export const identityRenewalActivities = (dependencies: MemberDependencies) => ({
  /** Copies the newest credential from the Identity's Renews into its spec. */
  async adoptRenewal(precondition: Precondition<'Identity'>): Promise<void> {
    const { member, object: identity } = await loadObjectContext(
      dependencies,
      identityLifecycle,
      precondition,
    );
    const { permanent, oneOff } = await fetchRenews(member, identity);
    const followed = permanent?.status?.authParams;
    await createOrUpdate(member, identities, identity, {
      metadata: {
        ...identity.metadata,
        annotations: followed && { [peeringMarks.renewalSeen]: digest(followed) },
      },
      spec: {
        ...identity.spec,
        authParams: chooseNewestCredential(identity, { permanent, oneOff }),
      },
    });
    if (oneOff?.status?.authParams && isOwnedBy(identity, oneOff)) {
      await member.delete(renews, oneOff.metadata);
    }
  },

  async requestRenewal(precondition: Precondition<'Identity'>): Promise<void> {
    const context = await loadObjectContext(dependencies, identityLifecycle, precondition);
    const { member, scope, object: identity } = context;
    if (!isRenewalRequested(identity)) return;
    const key = await fetchIdentityKey(context);
    // An IAM identity has no private key. Its access key does not expire, so there is nothing to request.
    if (key) {
      const slice =
        identity.spec?.type === 'ResourceSlice'
          ? labelOf(identity, liqoLabels.sliceName)
          : undefined;
      const csr = await createCsr(loginOf({ consumer: scope.clusterID, slice }), key);
      await ensureRenew(context, 'oneOff', {
        csr: csr.toString('base64'),
        resourceSliceRef: slice ? { name: slice } : undefined,
      });
    }
    await member.patch(identities, precondition, {
      metadata: { annotations: { [liqoAnnotations.renew]: null } },
    });
  },
});

export async function ensureRenew(
  { member, scope, object: identity }: ObjectContext<Identity>,
  purpose: RenewPurpose,
  request?: Renew['spec'],
): Promise<void> {
  const key = renewKeyOf(identity, purpose);
  if (await member.get(renews, key)) return;
  await createOrUpdate(member, renews, undefined, {
    metadata: {
      ...key,
      labels: replicationLabelsFor(required(identity.spec?.clusterID, 'spec.clusterID')),
      ownerReferences: ownerReferencesTo(identities, identity),
    },
    spec: { consumerClusterID: scope.clusterID, identityType: identity.spec?.type, ...request },
  });
}
