// A cluster's private keys. The worker generates them, and they are stored only in that cluster.
import { createPrivateKey, type KeyObject } from 'node:crypto';
import { annotationOf, liqoNames, peeringMarks } from '../../api/liqo-names.ts';
import { KEY_TYPES, type KeyType, type PeeringSettings } from '../../api/peering-settings.ts';
import { Stalled } from '../../common/failures.ts';
import { secretData, secrets, secretText } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../kube/objects.ts';
import {
  keyFingerprintOf,
  isSupportedKey,
  newPrivateKey,
  publicPem,
  SUPPORTED_KEYS,
  typeOfKey,
} from './keys.ts';

/** Liqo has a single key. A Peering that asks for another type gets an extra Secret. */
export const keySecretName = (type?: KeyType): string =>
  type ? `${liqoNames.keys}-${type.toLowerCase()}` : liqoNames.keys;

export const requestedKeyTypeOf = (object: KubeObject | undefined): KeyType | undefined =>
  KEY_TYPES.find((type) => type === annotationOf(object, peeringMarks.keyType));

export async function fetchKey(
  member: KubeClient,
  { namespace }: PeeringSettings,
  type?: KeyType,
): Promise<KeyObject | undefined> {
  const where = { namespace, name: keySecretName(type) };
  const secret = await member.get(secrets, where);
  return secret && parseKey(secretText(secret, 'privateKey'), where);
}

function parseKey(pem: string | undefined, where: ObjectKey): KeyObject {
  try {
    const key = pem && createPrivateKey(pem);
    if (key && isSupportedKey(key)) return key;
  } catch {
    // The parser's error may quote the key, so the error below replaces it.
  }
  throw new Stalled(
    'InvalidKey',
    `privateKey in Secret ${keyText(where)} is not a PEM key of a supported type; store a key that is ${SUPPORTED_KEYS}, or delete the Secret so that Slipway generates a key`,
  );
}

/** Returns the cluster's first key, unless `type` asks for another type. A missing key is generated. A key is never replaced. */
export async function ensureKey(
  member: KubeClient,
  settings: PeeringSettings,
  type?: KeyType,
): Promise<KeyObject> {
  const ensure = async (slot: KeyType | undefined): Promise<KeyObject> => {
    const stored = await fetchKey(member, settings, slot);
    if (stored) return stored;
    const key = await newPrivateKey(type ?? settings.keyType ?? 'Ed25519');
    const privateKey = key.export({ type: 'pkcs8', format: 'pem' }).toString();
    const created = await member
      .create(secrets, {
        metadata: { namespace: settings.namespace, name: keySecretName(slot) },
        data: secretData({ privateKey, publicKey: publicPem(key) }),
      })
      .catch(ignoring(409));
    return created ? key : ensure(slot);
  };
  const first = await ensure(undefined);
  return !type || typeOfKey(first) === type ? first : ensure(type);
}

export async function fetchKeyByFingerprint(
  member: KubeClient,
  settings: PeeringSettings,
  fingerprint: string,
): Promise<KeyObject | undefined> {
  for (const type of [undefined, ...KEY_TYPES]) {
    const key = await fetchKey(member, settings, type);
    if (key && keyFingerprintOf(key) === fingerprint) return key;
  }
  return undefined;
}
