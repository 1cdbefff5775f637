// Kubernetes cannot revoke a certificate. So each credential is for a user of its own, who is in no group
// and has rights only while a ClusterRoleBinding names it. A rotation moves on to the next user.
import type { CredentialHolder } from '../../api/cluster-access.ts';

export const bindingNameOf = (holder: CredentialHolder): string => `slipway:${holder}`;

export const userNameOf = (holder: CredentialHolder, serial: number): string =>
  `${bindingNameOf(holder)}:${serial}`;

/** Undefined for a user that Slipway did not make for this holder. */
export function serialOf(holder: CredentialHolder, user: string | undefined): number | undefined {
  const digits = new RegExp(`^${bindingNameOf(holder)}:(\\d{1,15})$`).exec(user ?? '')?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export interface IdentityState {
  /** The users that the holder's binding in the cluster names. */
  boundUsers: readonly string[];
  /** The user of the certificate that the hub has stored. */
  storedUser?: string;
  isRotationDue: boolean;
  /** In milliseconds since the epoch. */
  now: number;
}

/**
 * The one user that is to have the holder's rights. A user that has lost them never gets them back,
 * whether its binding was deleted by hand, or the hub or the cluster comes from a backup.
 */
export function chooseUser(holder: CredentialHolder, state: IdentityState): string {
  const bound = Math.max(0, ...state.boundUsers.map((user) => serialOf(holder, user) ?? 0));
  const stored = serialOf(holder, state.storedUser) ?? 0;
  // A user is bound before its certificate is stored, so a newer user in the binding is the current one.
  if (bound > 0 && bound >= stored && !state.isRotationDue) return userNameOf(holder, bound);
  // Serials follow the clock, so that none is used twice even if both records are lost.
  return userNameOf(holder, Math.max(Math.floor(state.now / 1000), bound + 1, stored + 1));
}
