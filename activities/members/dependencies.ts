import type { MemberClients } from '../../src/members/access/member-clients.ts';
import type { Dependencies } from '../runtime/dependencies.ts';
import type { Fleet } from './fleet.ts';

export interface MemberDependencies extends Dependencies {
  fleet: Fleet;
  members: MemberClients;
}
