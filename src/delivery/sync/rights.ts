// Which clusters a hub namespace may deliver to, and where it is confined.
import type { DeliveryStatus } from '../../api/delivery.ts';
import type { Member } from '../../members/cluster/member.ts';

/** The hub namespace that a Distribution or an Application is in. */
export interface Sender {
  namespace: string;
  /** It is one of the administrators' namespaces, which may deliver anything anywhere. */
  isAdministrative: boolean;
}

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
 * Records in status whether the sender is administrative, which the watcher has no other way to know.
 * It is `status` itself if that is on record.
 */
export const withSenderRecorded = (
  status: DeliveryStatus,
  { isAdministrative }: Sender,
): DeliveryStatus =>
  (status.isAdministrative ?? false) === isAdministrative
    ? status
    : { ...status, isAdministrative: isAdministrative || undefined };
