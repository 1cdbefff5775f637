// How an Identity gets a newer credential from its provider.
import { annotationOf, liqoAnnotations, peeringMarks } from '../../api/liqo-names.ts';
import { renews, type AuthParams, type Identity, type Renew } from '../../api/liqo.ts';
import { digest } from '../../common/digest.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { validityOf } from '../credentials/validity.ts';

/**
 * An Identity has up to two Renews. The permanent Renew of a control plane follows the provider's
 * current credential. A one-off Renew asks for a new certificate, and is deleted once it is answered.
 */
export type RenewPurpose = 'permanent' | 'oneOff';

export type IdentityRenews = Record<RenewPurpose, Renew | undefined>;

const MAX_NAME_LENGTH = 253;

export const renewKeyOf = (
  { metadata: { name, namespace } }: Identity,
  purpose: RenewPurpose,
): Required<ObjectKey> => ({
  namespace,
  name: purpose === 'permanent' ? name : `renew-${name}`.slice(0, MAX_NAME_LENGTH),
});

export async function fetchRenews(
  consumer: ObjectReader,
  identity: Identity,
): Promise<IdentityRenews> {
  const isControlPlane = identity.spec?.type === 'ControlPlane';
  const [permanent, oneOff] = await Promise.all([
    isControlPlane ? consumer.get(renews, renewKeyOf(identity, 'permanent')) : undefined,
    consumer.get(renews, renewKeyOf(identity, 'oneOff')),
  ]);
  return { permanent, oneOff };
}

export function isRenewalRequested(identity: Identity): boolean {
  const value = annotationOf(identity, liqoAnnotations.renew);
  return value === 'true' || value === 'True';
}

/**
 * Chooses the credential with the newest certificate. Among equally new ones, an answer of the permanent
 * Renew wins if the Identity has not seen it before, because it may carry a new address.
 */
export function chooseNewestCredential(
  identity: Identity,
  { permanent, oneOff }: IdentityRenews,
): AuthParams | undefined {
  const own = identity.spec?.authParams;
  const followed = permanent?.status?.authParams;
  const isUnseen =
    followed !== undefined && digest(followed) !== annotationOf(identity, peeringMarks.renewalSeen);
  const byPreference = [
    ...(isUnseen ? [followed, own] : [own, followed]),
    oneOff?.status?.authParams,
  ];
  const issuedAt = ({ signedCRT }: AuthParams): number => validityOf(signedCRT)?.issuedAt ?? 0;
  return byPreference
    .filter((authParams) => authParams !== undefined)
    .toSorted((a, b) => issuedAt(b) - issuedAt(a))[0];
}
