import type { MemberDependencies } from '../members/dependencies.ts';
import { kubeconfigActivities } from './identities/kubeconfig.ts';
import { identityRenewalActivities } from './identities/renewal.ts';
import { applyIdentityActivities } from './peerings/apply-identity.ts';
import { applySlicesActivities } from './peerings/apply-slices.ts';
import { applyTenantActivities } from './peerings/apply-tenant.ts';
import { nonceExchangeActivities } from './peerings/nonce-exchange.ts';
import { peerPreparationActivities, peerRecordActivities } from './peerings/peers.ts';
import { tryCredentialActivities } from './peerings/try-credential.ts';
import { unpeeringActivities } from './peerings/unpeering.ts';
import { openClusterActivities } from './preparation/open-cluster.ts';
import { renewActivities } from './renews/answer.ts';
import { originalRenewActivities } from './renews/original.ts';
import { sliceAuthenticationActivities } from './slices/authentication.ts';
import { sliceDenialActivities, sliceRevocationActivities } from './slices/denial.ts';
import { sliceGrantActivities } from './slices/grant.ts';
import { originalSliceActivities } from './slices/original.ts';
import { tenantAcceptanceActivities, tenantCredentialActivities } from './tenants/acceptance.ts';
import { tenantDrainActivities, tenantRemovalActivities } from './tenants/removal.ts';

export function createPeeringActivities(dependencies: MemberDependencies) {
  // These issue or withdraw a credential. On an EKS provider they call AWS, and then run on the queue for clouds.
  const credentials = {
    ...tenantCredentialActivities(dependencies),
    ...tenantRemovalActivities(dependencies),
    ...sliceAuthenticationActivities(dependencies),
    ...sliceRevocationActivities(dependencies),
  };
  const members = {
    ...credentials,
    ...openClusterActivities(dependencies),
    ...peerPreparationActivities(dependencies),
    ...nonceExchangeActivities(dependencies),
    ...applyTenantActivities(dependencies),
    ...applyIdentityActivities(dependencies),
    ...tryCredentialActivities(dependencies),
    ...applySlicesActivities(dependencies),
    ...unpeeringActivities(dependencies),
    ...tenantAcceptanceActivities(dependencies),
    ...tenantDrainActivities(dependencies),
    ...kubeconfigActivities(dependencies),
    ...identityRenewalActivities(dependencies),
    ...originalSliceActivities(dependencies),
    ...sliceGrantActivities(dependencies),
    ...sliceDenialActivities(dependencies),
    ...originalRenewActivities(dependencies),
    ...renewActivities(dependencies),
  };
  return { local: peerRecordActivities(dependencies), members, clouds: credentials };
}

export type PeeringActivities = ReturnType<typeof createPeeringActivities>;
