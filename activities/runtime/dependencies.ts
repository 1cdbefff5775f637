import type { KubeClient } from '../../src/kube/client.ts';
import type { ObjectReader } from '../../src/runtime/readers.ts';
import type { LastSeen } from './last-seen.ts';

/** What every activity is given. Each feature extends this with what only it needs. */
export interface Dependencies {
  hub: KubeClient;
  /** Live reads of the hub, except that the list of Clusters comes from `Fleet`. */
  reader: ObjectReader;
  lastSeen: LastSeen;
}
