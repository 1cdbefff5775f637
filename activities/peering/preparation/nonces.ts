import { peeringMarks } from '../../../src/api/liqo-names.ts';
import type { PeeringSettings } from '../../../src/api/peering-settings.ts';
import { secrets, toBase64, type Secret } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { ensureKey, requestedKeyTypeOf } from '../../../src/peering/credentials/key-store.ts';
import { isNonce, newNonce, signNonce } from '../../../src/peering/credentials/keys.ts';
import { nonceOf } from '../../../src/peering/peers/nonces.ts';

/** Does nothing if the Secret has changed since it was read. The watcher signals that change. */
async function patchNonceSecret(
  member: KubeClient,
  { metadata }: Secret,
  { data, whyRefused }: { data?: object; whyRefused?: string },
): Promise<void> {
  const annotations = { [peeringMarks.refused]: whyRefused ?? null };
  await member
    .patch(secrets, metadata, {
      metadata: { resourceVersion: metadata.resourceVersion, annotations },
      data,
    })
    .catch(ignoring(404, 409));
}

export const fillNonce = (provider: KubeClient, secret: Secret): Promise<void> =>
  patchNonceSecret(provider, secret, { data: { nonce: toBase64(newNonce()) } });

export async function addSignature(
  consumer: KubeClient,
  settings: PeeringSettings,
  secret: Secret,
): Promise<void> {
  const nonce = nonceOf(secret);
  if (!nonce || !isNonce(nonce)) {
    return patchNonceSecret(consumer, secret, {
      whyRefused:
        'Only a nonce is signed; set the key "nonce" to the 88 characters of the provider\'s nonce',
    });
  }
  const key = await ensureKey(consumer, settings, requestedKeyTypeOf(secret));
  const signedNonce = signNonce(nonce, key).toString('base64');
  return patchNonceSecret(consumer, secret, { data: { signedNonce } });
}
