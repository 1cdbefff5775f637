// A cluster's private keys. They are made in the worker and stored only in that cluster.
import { createPrivateKey, type KeyObject } from 'node:crypto';
import { annotationOf, liqoNames, peeringMarks } from '../../api/liqo-names.ts';
import { KEY_TYPES, type KeyType, type PeeringSettings } from '../../api/peering-settings.ts';
import { Stalled } from '../../common/failures.ts';
import { secretData, secrets, secretText } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ignoring } from '../../kube/errors.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../kube/objects.ts';
import { fingerprintOf, isSound, newPrivateKey, publicPem, SOUND_KEYS, typeOfKey } from './keys.ts';

/** Liqo knows one key. A peering that needs another type gets a second. */
export const keySecretName = (type?: KeyType): string =>
  type ? `${liqoNames.keys}-${type.toLowerCase()}` : liqoNames.keys;

export const keyTypeOn = (object: KubeObject | undefined): KeyType | undefined =>
  KEY_TYPES.find((type) => type === annotationOf(object, peeringMarks.keyType));

export async function readKey(
  member: KubeClient,
  { namespace }: PeeringSettings,
  type?: KeyType,
): Promise<KeyObject | undefined> {
  const where = { namespace, name: keySecretName(type) };
  const secret = await member.get(secrets, where);
  return secret && parseKey(secretText(secret, 'privateKey') ?? '', where);
}

function parseKey(pem: string, where: ObjectKey): KeyObject {
  try {
    const key = createPrivateKey(pem);
    if (isSound(key)) return key;
  } catch {
    // Refused below, in words that quote nothing of it.
  }
  throw new Stalled(
    'InvalidKey',
    `privateKey in Secret ${keyText(where)} is not a PEM key of a usable type; store one that is ${SOUND_KEYS}, or delete the Secret to have one made`,
  );
}

/** The cluster's first key, unless `type` asks for another. It is made if absent, and never replaced. */
export async function ensureKey(
  member: KubeClient,
  settings: PeeringSettings,
  type?: KeyType,
): Promise<KeyObject> {
  const ensure = async (slot: KeyType | undefined): Promise<KeyObject> => {
    const stored = await readKey(member, settings, slot);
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

export async function findKey(
  member: KubeClient,
  settings: PeeringSettings,
  fingerprint: string,
): Promise<KeyObject | undefined> {
  for (const type of [undefined, ...KEY_TYPES]) {
    const key = await readKey(member, settings, type);
    if (key && fingerprintOf(key) === fingerprint) return key;
  }
  return undefined;
}
