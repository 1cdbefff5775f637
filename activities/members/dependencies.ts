import type { Cluster } from '../../src/api/cluster.ts';
import type { SharedList } from '../../src/kube/shared-list.ts';
import type { MemberClients } from '../../src/members/access/member-clients.ts';
import type { Dependencies } from '../runtime/dependencies.ts';

export interface MemberDependencies extends Dependencies {
  /** Lists the Clusters, live. */
  fleet: SharedList<Cluster>;
  members: MemberClients;
}
