// What the stub in a VM's user data does inside the guest.
import {
  createDecipheriv,
  createECDH,
  createPrivateKey,
  createPublicKey,
  hash,
  type KeyObject,
} from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import {
  CIPHER,
  COUNTER,
  CURVE,
  encodePublicKey,
  sharedKeyOf,
} from '../../../../activities/providers/vsphere/sealed-boot-data.ts';

/** A real guest's key is random. This one comes from the VM's UUID, so that it survives a restart of the simulator. */
function privateKeyOf(uuid: string): KeyObject {
  const secret = hash('sha256', uuid, 'buffer');
  const pair = createECDH('prime256v1');
  pair.setPrivateKey(secret);
  const point = pair.getPublicKey();
  const [d, x, y] = [secret, point.subarray(1, 33), point.subarray(33)].map((part) =>
    part.toString('base64url'),
  );
  return createPrivateKey({ format: 'jwk', key: { kty: 'EC', crv: CURVE, d, x, y } });
}

export const guestKeyOf = (uuid: string): string =>
  encodePublicKey(createPublicKey(privateKeyOf(uuid)));

export function unseal(uuid: string, sealed: string): string {
  const [sender = '', encrypted = ''] = sealed.split('.');
  const cipher = createDecipheriv(CIPHER, sharedKeyOf(privateKeyOf(uuid), sender), COUNTER);
  return gunzipSync(Buffer.concat([cipher.update(encrypted, 'base64'), cipher.final()])).toString();
}
