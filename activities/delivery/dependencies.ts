import type { LRUCache } from 'lru-cache';
import type { MemberDependencies } from '../members/dependencies.ts';
import type { LastWrite } from './objects/ownership.ts';
import type { SpecLists } from './other-owners.ts';
import type { TeamNamespaces } from './teams/team-namespace.ts';

export interface DeliveryDependencies extends MemberDependencies {
  specs: SpecLists;
  teamNamespaces: TeamNamespaces;
  /** What this worker last wrote to each object, which saves a read before the next write. */
  lastWritten: LRUCache<string, LastWrite>;
  /** The namespaces that may deliver anything anywhere. */
  adminNamespaces: readonly string[];
}
