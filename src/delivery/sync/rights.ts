// Which clusters a hub namespace may deliver to, and where it is confined.
import type { DeliveryStatus } from '../../api/delivery.ts';
import { DEFAULT_ADMIN_NAMESPACES, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { Member } from '../../members/cluster/member.ts';

/** The hub namespace that a Distribution or an Application is in. */
export interface Sender {
  namespace: string;
  /** It is one of the administrators' namespaces, which may deliver anything anywhere. */
  isAdministrative: boolean;
}

/** For what only administrators can write, such as an account's add-ons or a Repository. */
export const ADMINISTRATOR: Sender = { namespace: SYSTEM_NAMESPACE, isAdministrative: true };

export const senderOf = (namespace: string, adminNamespaces: readonly string[]): Sender => ({
  namespace,
  isAdministrative: adminNamespaces.includes(namespace),
});

/** Whether the sender is held to its own namespace on this cluster. On a cluster that it claimed, it is not. */
export const isConfined = ({ isAdministrative, namespace }: Sender, member: Member): boolean =>
  !isAdministrative && member.ownerNamespace !== namespace;

export const mayReach = (sender: Sender, member: Member): boolean =>
  member.isOpen || !isConfined(sender, member);

/** Whether a team that claimed the cluster could read an administrator's Secrets there. */
export const exposesSecrets = ({ isAdministrative, namespace }: Sender, member: Member): boolean =>
  isAdministrative && member.ownerNamespace !== undefined && member.ownerNamespace !== namespace;

/**
 * The sender as the watcher knows it. Until a sync has recorded it, the default is assumed, because a
 * record that says otherwise changes the inputs, and so starts the pass again.
 */
export const recordedSenderOf = (namespace: string, status?: DeliveryStatus): Sender => ({
  namespace,
  isAdministrative: status?.isAdministrative ?? DEFAULT_ADMIN_NAMESPACES.includes(namespace),
});

/**
 * Records in status whether the sender is administrative, which the watcher has no other way to know.
 * It is `status` itself if the watcher is right already.
 */
export const withSenderRecorded = (
  status: DeliveryStatus,
  { namespace, isAdministrative }: Sender,
): DeliveryStatus =>
  recordedSenderOf(namespace, status).isAdministrative === isAdministrative
    ? status
    : { ...status, isAdministrative };
