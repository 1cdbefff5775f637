import type { KubeClient } from '../../../src/kube/client.ts';
import type { Owner } from '../objects/ownership.ts';
import type { Access } from '../teams/team-access.ts';

/** One try of one owner on the releases in one member. */
export interface ReleaseScope {
  /** Only for reading. Writes go through `access`. */
  member: KubeClient;
  access: Access;
  owner: Owner;
  signal: AbortSignal;
  /** The owner's retry annotation. */
  retry?: string;
  /** A hook that has not ended by this time, in milliseconds since the epoch, is left to a later try. */
  waitUntil: number;
  /** Called before hooks run, which can take longer than a try has. */
  onHooks(): void;
}
