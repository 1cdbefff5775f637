import type { KubeClient } from '../src/kube/client.ts';
import type { MemberClients } from '../src/kube/members.ts';

export interface Dependencies {
  hub: KubeClient;
  members: MemberClients;
  /** The namespaces that may deliver anything anywhere. */
  adminNamespaces: readonly string[];
}
