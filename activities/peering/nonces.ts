import { peeringMarks } from '../../src/api/liqo-names.ts';
import type { PeeringSettings } from '../../src/api/peering-settings.ts';
import { secrets, toBase64, type Secret } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { ensureKey, keyTypeOn } from '../../src/peering/credentials/key-store.ts';
import { isNonce, newNonce, signNonce } from '../../src/peering/credentials/keys.ts';
import { nonceIn } from '../../src/peering/peers/nonces.ts';

/** A Secret that has changed since it was read is left for the next look. */
async function amend(
  member: KubeClient,
  { metadata }: Secret,
  data: object,
  refusal: string | null = null,
): Promise<void> {
  const annotations = { [peeringMarks.refused]: refusal };
  await member
    .patch(secrets, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion, annotations },
      data,
    })
    .catch(ignoring(404, 409));
}

export const fillNonce = (provider: KubeClient, secret: Secret): Promise<void> =>
  amend(provider, secret, { nonce: toBase64(newNonce()) });

export async function addSignature(
  consumer: KubeClient,
  settings: PeeringSettings,
  secret: Secret,
): Promise<void> {
  const nonce = nonceIn(secret);
  if (!isNonce(nonce)) {
    return amend(
      consumer,
      secret,
      {},
      "Only a nonce is signed: set key nonce to the 88 characters of the provider's",
    );
  }
  const key = await ensureKey(consumer, settings, keyTypeOn(secret));
  return amend(consumer, secret, { signedNonce: signNonce(nonce, key).toString('base64') });
}
