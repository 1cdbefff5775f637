// The ServiceAccount that the hub uses in a joined member, and its tokens.
import { randomBytes } from 'node:crypto';
import { decodeJwt } from 'jose';
import { managedBySlipway, SYSTEM_NAMESPACE } from '../../api/names.ts';
import { formatList } from '../../common/text.ts';
import { waitFor } from '../../common/wait.ts';
import { SERVICE_ACCOUNT_TOKEN } from '../../delivery/content/server-fields.ts';
import {
  clusterRoleBindings,
  namespaces,
  secrets,
  secretText,
  serviceAccounts,
  type Secret,
} from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import { uidOf } from '../../kube/objects.ts';
import { binding } from '../../runtime/rbac.ts';
import { printError } from '../terminal/output.ts';
import type { Undo } from './undo.ts';

/** Not named "slipway", because the hub can be its own member, and that ServiceAccount must not become cluster-admin. */
export const ACCOUNT = { namespace: SYSTEM_NAMESPACE, name: 'slipway-hub' };

const ROLE = 'cluster-admin';
const ACCOUNT_NAME = 'kubernetes.io/service-account.name';
const ACCOUNT_UID = 'kubernetes.io/service-account.uid';

export interface Token {
  /** The name of the Secret in the member. Deleting that Secret revokes the token. */
  name: string;
  value: string;
  /** The CA that the member gives to its own Pods. */
  clusterCA?: string;
}

/** Makes sure that the account exists and is cluster-admin. Returns its UID. */
export async function ensureAccount(member: KubeClient, undo: Undo): Promise<string> {
  // An empty namespace is harmless, and one that is being deleted would block the next attempt, so it stays.
  await member.apply(namespaces, { metadata: { name: ACCOUNT.namespace } });
  const bindingKey = { name: ACCOUNT.name };
  const bindings = await member.list(clusterRoleBindings);
  const bound = bindings.find(({ metadata }) => metadata.name === bindingKey.name);
  // An administrator may have replaced the binding with one of another name.
  const isBound = bindings
    .filter((each) => each === bound || each.roleRef.name === ROLE)
    .flatMap(({ subjects }) => subjects ?? [])
    .some(
      ({ kind, namespace, name }) =>
        kind === 'ServiceAccount' && namespace === ACCOUNT.namespace && name === ACCOUNT.name,
    );
  // Someone took the account's rights away. Its tokens must not get them back, and do not outlive its UID.
  if (!isBound && (await member.get(serviceAccounts, ACCOUNT))) {
    printError(
      `ServiceAccount ${ACCOUNT.name} is no longer bound to ${ROLE}, so it is replaced, which revokes all its tokens. If this command fails, the hub cannot use the member until you have run it again.`,
    );
    await member.delete(serviceAccounts, ACCOUNT);
  }
  if (!(await member.get(serviceAccounts, ACCOUNT))) {
    undo.add(`ServiceAccount ${ACCOUNT.namespace}/${ACCOUNT.name} in the member`, () =>
      member.delete(serviceAccounts, ACCOUNT),
    );
  }
  const account = await member.apply(serviceAccounts, { metadata: ACCOUNT });
  if (!bound) {
    undo.add(`ClusterRoleBinding ${bindingKey.name} in the member`, () =>
      member.delete(clusterRoleBindings, bindingKey),
    );
  }
  await member.applyManifest(binding({ kind: 'ClusterRole', metadata: { name: ROLE } }, ACCOUNT));
  return uidOf(account);
}

/** A token follows from its Secret's name and its account's UID, so a name that was used before would revive a token. */
export const newTokenName = (): string => `${ACCOUNT.name}-${randomBytes(8).toString('hex')}`;

/** A token from the TokenRequest API would expire, and some providers limit its lifetime to a day. */
export async function issueToken(
  member: KubeClient,
  { name, accountUID }: { name: string; accountUID: string },
  undo: Undo,
): Promise<Token> {
  const key = { namespace: ACCOUNT.namespace, name };
  undo.add(`Secret ${key.namespace}/${name} in the member`, () => member.delete(secrets, key));
  const annotations = { [ACCOUNT_NAME]: ACCOUNT.name, [ACCOUNT_UID]: accountUID };
  await member.create(secrets, {
    metadata: { ...key, labels: managedBySlipway, annotations },
    type: SERVICE_ACCOUNT_TOKEN,
  });
  return waitFor(async () => toToken(await member.get(secrets, key)), {
    timeoutMs: 30_000,
    signal: undo.interrupted,
    onTimeout: () =>
      new Error('it issued no ServiceAccount token; check that its controller manager is running'),
  });
}

function toToken(secret: Secret | undefined): Token | undefined {
  const value = secretText(secret, 'token');
  if (!secret || !value) return undefined;
  return { name: secret.metadata.name, value, clusterCA: secretText(secret, 'ca.crt') };
}

/** The tokens of the account that have not been revoked. */
export async function listTokens(member: KubeClient, accountUID: string): Promise<Token[]> {
  const found = await member.list(secrets, {
    namespace: ACCOUNT.namespace,
    fieldSelector: `type=${SERVICE_ACCOUNT_TOKEN}`,
  });
  return found
    .filter(({ metadata }) => metadata.annotations?.[ACCOUNT_UID] === accountUID)
    .flatMap((secret) => toToken(secret) ?? []);
}

/** They are not revoked, because another hub may use them. */
export async function warnOfOtherTokens(
  member: KubeClient,
  accountUID: string,
  current: string,
): Promise<void> {
  const names = (await listTokens(member, accountUID)).map(({ name }) => name);
  const others = names.filter((name) => name !== current);
  if (others.length === 0) return;
  printError(
    `The member has other tokens of ServiceAccount ${ACCOUNT.name}, from other hubs or earlier Clusters. To revoke those that are not in use, delete their Secrets in its namespace ${ACCOUNT.namespace}: ${formatList(others)}`,
  );
}

/** The name of the Secret that a token of the account comes from. Undefined for any other token. */
export function tokenNameOf(token = ''): string | undefined {
  try {
    const { sub, 'kubernetes.io/serviceaccount/secret.name': name } = decodeJwt(token);
    const isOurs = sub === `system:serviceaccount:${ACCOUNT.namespace}:${ACCOUNT.name}`;
    return isOurs && typeof name === 'string' ? name : undefined;
  } catch {
    return undefined;
  }
}
