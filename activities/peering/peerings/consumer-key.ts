import type { KeyObject } from 'node:crypto';
import type { Peering } from '../../../src/api/peering.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { ensureKey, fetchKey } from '../../../src/peering/credentials/key-store.ts';
import { typeOfKey } from '../../../src/peering/credentials/keys.ts';
import type { PeerConnection } from './context.ts';

/** The private key that the consumer uses for this Peering. Where Liqo runs, Slipway only reads Liqo's key. */
export async function ensureConsumerKey(
  { spec: { keyType } }: Peering,
  { name, answeredBy, member, settings }: PeerConnection,
): Promise<KeyObject> {
  if (answeredBy === 'Slipway') return ensureKey(member, settings, keyType);
  const key = await fetchKey(member, settings);
  if (!key) {
    throw new Error(`Liqo has not created its key in namespace ${settings.namespace} of ${name}`);
  }
  if (!keyType || keyType === typeOfKey(key)) return key;
  throw new Stalled(
    'AnsweredByLiqo',
    `Cluster ${name} runs Liqo, whose only key is ${typeOfKey(key)}; apply the Peering without spec.keyType`,
  );
}
