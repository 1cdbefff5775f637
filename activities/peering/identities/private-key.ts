import type { KeyObject } from 'node:crypto';
import { liqoNames } from '../../../src/api/liqo-names.ts';
import type { Identity } from '../../../src/api/liqo.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { fetchKeyByFingerprint } from '../../../src/peering/credentials/key-store.ts';
import { validityOf } from '../../../src/peering/credentials/validity.ts';
import type { ObjectContext } from '../common/context.ts';

/** The private key that belongs to the Identity's certificate. Undefined for an IAM identity. */
export async function fetchIdentityKey({
  member,
  scope,
  object: { spec },
}: Pick<ObjectContext<Identity>, 'member' | 'scope' | 'object'>): Promise<KeyObject | undefined> {
  if (spec?.authParams?.awsConfig) return undefined;
  const validity = validityOf(spec?.authParams?.signedCRT);
  if (!validity) {
    throw new Stalled(
      'InvalidCertificate',
      "spec.authParams.signedCRT is not a PEM certificate in base64; copy it again from the provider's answer",
    );
  }
  const key = await fetchKeyByFingerprint(member, scope.settings, validity.fingerprint);
  if (key) return key;
  throw new Stalled(
    'KeyNotFound',
    `The certificate is for key ${validity.fingerprint}, which is not in Secret ${scope.settings.namespace}/${liqoNames.keys}; restore that key, or repeat the handshake`,
  );
}
