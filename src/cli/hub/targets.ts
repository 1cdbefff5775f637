import type { Kind } from '../../api/kind.ts';
import { liqoKinds } from '../../api/liqo.ts';
import type { KubeClient } from '../../kube/client.ts';
import { keyIn, keyText, type KubeObject, type ObjectKey } from '../../kube/objects.ts';

/** An object that a command was given as KIND/NAME. */
export interface Target<K extends Kind = Kind> {
  kind: K;
  key: ObjectKey;
}

/** Names that the command line accepts, and kubectl does not. */
const EXTRA_NAMES: Record<string, string[]> = {
  ClusterClaim: ['claim', 'claims'],
  ClusterUpdateClaim: ['updateclaim', 'updateclaims'],
};

const namesOf = ({ kind, plural, shortNames = [] }: Kind): string[] => [
  kind.toLowerCase(),
  plural,
  ...shortNames,
  ...(EXTRA_NAMES[kind] ?? []),
];

/** Reads KIND/NAME. KIND may end in its API group, as in the output of `kubectl get -o name`. */
export function parseTarget<K extends Kind>(
  text: string,
  accepted: readonly K[],
  namespace: string,
): Target<K> {
  const [, kindName, name] = /^([^/.]+)[^/]*\/([^/]+)$/.exec(text) ?? [];
  const kind = kindName && accepted.find((each) => namesOf(each).includes(kindName.toLowerCase()));
  if (!kind || !name) {
    const forms = accepted.map((each) => `${each.kind.toLowerCase()}/NAME`).join(' or ');
    throw new Error(`this command does not accept "${text}"; give ${forms}`);
  }
  return { kind, key: keyIn(kind, { name, namespace }) };
}

export const describeTarget = ({ kind, key }: Target): string => `${kind.kind} ${keyText(key)}`;

/** An error whose sentence has the target as its subject. */
export const targetError = (target: Target, predicate: string): Error =>
  new Error(`${describeTarget(target)} ${predicate}`);

export async function fetchTarget<T extends KubeObject>(
  hub: KubeClient,
  target: Target<Kind<T>>,
): Promise<T> {
  const object = await hub.get(target.kind, target.key);
  if (object) return object;
  let hint = 'check the name';
  if (target.kind.namespaced) hint += ' and the namespace (-n)';
  if (liqoKinds.includes(target.kind)) {
    hint += ', and pass the --kubeconfig of the cluster that it is in';
  }
  throw targetError(target, `does not exist; ${hint}`);
}
