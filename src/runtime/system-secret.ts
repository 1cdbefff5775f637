import { SYSTEM_NAMESPACE } from '../api/names.ts';
import { Stalled } from '../common/failures.ts';
import { secrets, secretText } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';

/** Reads one key of a Secret in Slipway's namespace. `user` and the returned `source` are for error messages. */
export async function readSystemSecret(
  hub: KubeClient,
  { name, key }: { name: string; key: string },
  user: string,
): Promise<{ text: string; source: string }> {
  const secret = await hub.get(secrets, { namespace: SYSTEM_NAMESPACE, name });
  const where = `Secret ${SYSTEM_NAMESPACE}/${name}`;
  if (!secret) {
    throw new Stalled(
      'SecretNotFound',
      `${user} needs ${where}, which does not exist; create it, or correct the reference`,
    );
  }
  const text = secretText(secret, key);
  if (text === undefined) {
    const keys = Object.keys(secret.data ?? {}).join(', ') || 'none';
    throw new Stalled(
      'SecretNotFound',
      `${user} needs key "${key}" of ${where}, whose keys are: ${keys}; add it, or correct the reference`,
    );
  }
  return { text, source: `key "${key}" of ${where}` };
}
