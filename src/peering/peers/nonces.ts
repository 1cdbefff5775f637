import { annotationOf, liqoLabels, peeringMarks, peerOf } from '../../api/liqo-names.ts';
import { secretText, type Secret } from '../../kube/builtin.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { isNonce } from '../credentials/keys.ts';
import { listNonceSecrets, tenantNamespaces } from './lookups.ts';

/** Undefined until the Secret has been filled in. */
export function nonceOf(secret: Secret | undefined): string | undefined {
  const text = secretText(secret, 'nonce')?.trim();
  return text === '' ? undefined : text;
}

function awaitsSignature(secret: Secret): boolean {
  const nonce = nonceOf(secret);
  if (nonce === undefined || secret.data?.signedNonce) return false;
  // Text that is not a nonce still needs an answer once: the annotation that says why it is not signed.
  return isNonce(nonce) || !annotationOf(secret, peeringMarks.refused);
}

/** The Secrets that wait for a nonce or for a signature. A Secret outside its peer's tenant namespace is ignored. */
export async function listUnansweredNonces(
  member: ObjectReader,
): Promise<{ toFill: Secret[]; toSign: Secret[] }> {
  const [peerNamespaces, offered, received] = await Promise.all([
    member.list(tenantNamespaces),
    listNonceSecrets(member, liqoLabels.nonce),
    listNonceSecrets(member, liqoLabels.signedNonce),
  ]);
  const isInTenantNamespace = (secret: Secret): boolean =>
    peerNamespaces.some(
      (namespace) =>
        namespace.metadata.name === secret.metadata.namespace &&
        peerOf(namespace) === peerOf(secret),
    );
  return {
    toFill: offered.filter((secret) => !nonceOf(secret) && isInTenantNamespace(secret)),
    toSign: received.filter((secret) => awaitsSignature(secret) && isInTenantNamespace(secret)),
  };
}
