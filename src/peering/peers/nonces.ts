import { annotationOf, liqoLabels, peeringMarks, peerOf } from '../../api/liqo-names.ts';
import { secretText, type Secret } from '../../kube/builtin.ts';
import type { ObjectReader } from '../../runtime/readers.ts';
import { isNonce } from '../credentials/keys.ts';
import { noncesIn, tenantNamespaces } from './lookups.ts';

export const nonceIn = (secret: Secret | undefined): string =>
  secretText(secret, 'nonce')?.trim() ?? '';

const awaitsSignature = (secret: Secret): boolean =>
  !secret.data?.signedNonce &&
  (isNonce(nonceIn(secret)) ||
    (nonceIn(secret) !== '' && !annotationOf(secret, peeringMarks.refused)));

/** The Secrets that wait for a nonce or for a signature. Those outside their peer's tenant namespace do not count. */
export async function unansweredNonces(
  member: ObjectReader,
): Promise<{ toFill: Secret[]; toSign: Secret[] }> {
  const [homes, offered, received] = await Promise.all([
    member.list(tenantNamespaces),
    noncesIn(member, liqoLabels.nonce),
    noncesIn(member, liqoLabels.signedNonce),
  ]);
  const isAtHome = (secret: Secret): boolean =>
    homes.some(
      (home) => home.metadata.name === secret.metadata.namespace && peerOf(home) === peerOf(secret),
    );
  return {
    toFill: offered.filter((secret) => !nonceIn(secret) && isAtHome(secret)),
    toSign: received.filter((secret) => awaitsSignature(secret) && isAtHome(secret)),
  };
}
