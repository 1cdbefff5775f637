import type { Kind } from '../../api/kind.ts';
import { liqoKinds } from '../../api/liqo.ts';
import { KubeClient } from '../../kube/client.ts';
import { keyText, type KubeObject, type ObjectKey } from '../../kube/objects.ts';

/** An object that a command was given as KIND/NAME. */
export interface Target<K extends Kind = Kind> {
  kind: K;
  key: ObjectKey;
}

export const NICKNAMES: Record<string, string[]> = {
  ClusterClaim: ['claim', 'claims'],
  ClusterUpdateClaim: ['updateclaim', 'updateclaims'],
};

export function parseTarget<K extends Kind>(
  text: string,
  accepted: readonly K[],
  namespace: string,
): Target<K> {
  const [, word = '', name] = /^([^/.]+)[^/]*\/([^/]+)$/.exec(text) ?? [];
  const namesOf = (kind: K): string[] => [
    kind.kind.toLowerCase(),
    kind.plural,
    ...(kind.shortNames ?? []),
    ...(NICKNAMES[kind.kind] ?? []),
  ];
  const kind = accepted.find((candidate) => namesOf(candidate).includes(word.toLowerCase()));
  if (!kind || !name) {
    const forms = accepted.map((candidate) => `${candidate.kind.toLowerCase()}/NAME`).join(' or ');
    throw new Error(`"${text}" is not something this command takes; give ${forms}`);
  }
  return { kind, key: kind.namespaced ? { name, namespace } : { name } };
}

export const describeTarget = ({ kind, key }: Target): string => `${kind.kind} ${keyText(key)}`;

export async function fetchTarget<T extends KubeObject>(
  hub: KubeClient,
  target: Target<Kind<T>>,
): Promise<T> {
  const object = await hub.get(target.kind, target.key);
  if (object) return object;
  const hint = `check the name${target.kind.namespaced ? ', and the namespace given with -n' : ''}${liqoKinds.includes(target.kind) ? ", and give its own cluster's --kubeconfig" : ''}`;
  throw new Error(`${describeTarget(target)} does not exist; ${hint}`);
}
