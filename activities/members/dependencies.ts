import type { Cluster } from '../../src/api/cluster.ts';
import type { SharedRequest } from '../../src/kube/shared-request.ts';
import type { MemberClients } from '../../src/members/access/member-clients.ts';
import type { Dependencies } from '../runtime/dependencies.ts';

export interface MemberDependencies extends Dependencies {
  /** Lists the Clusters, live. */
  fleet: SharedRequest<Cluster[]>;
  members: MemberClients;
}
