// Which clusters a hub namespace may deliver to, and what it may deliver there.
import type { Manifest } from '../../kube/objects.ts';
import type { Member } from '../../members/cluster/member.ts';
import { describeRef, isSecret } from '../content/render.ts';
import { SERVICE_ACCOUNT_TOKEN } from '../content/server-fields.ts';

/** The hub namespace that a Distribution or an Application is in. */
export interface Sender {
  namespace: string;
  /** It is one of the administrators' namespaces, which may deliver anything anywhere. */
  isAdministrative: boolean;
}

const RBAC_GROUPS = /^(rbac\.authorization\.k8s\.io|authorization\.openshift\.io)\//;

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

/** Why a confined sender may not deliver this object. Only the member knows whether a kind is cluster-scoped. */
export function confinementViolationOf(object: Manifest, namespace: string): string | undefined {
  const name = describeRef({ kind: object.kind, ...object.metadata });
  if (object.metadata.namespace !== namespace) {
    return describeNotAllowed(`${name} is in another namespace`, namespace);
  }
  if (RBAC_GROUPS.test(object.apiVersion)) {
    return describeNotAllowed(`${object.kind} ${object.metadata.name} is RBAC`, namespace);
  }
  if (isSecret(object) && object.type === SERVICE_ACCOUNT_TOKEN) {
    return describeNotAllowed(`${name} is a service-account token`, namespace);
  }
  return undefined;
}

export const describeNotAllowed = (violation: string, namespace: string): string =>
  `${violation}, and namespace ${namespace} may deliver that only to clusters it claimed; remove it, or ask an administrator to deliver it`;
