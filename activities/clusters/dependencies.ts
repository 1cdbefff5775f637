import type { LRUCache } from 'lru-cache';
import type { KeyPair } from '../../src/pki/certificates.ts';
import type { MemberDependencies } from '../members/dependencies.ts';
import { PlatformClients } from '../providers/platform-clients.ts';
import type { SnapshotSlots } from './snapshot-slots.ts';

export interface ClusterDependencies extends MemberDependencies {
  platformClients: PlatformClients;
  /** The client certificate for each cluster's etcd, by its CA. They are cached because generating a key is slow. */
  etcdCertificates: LRUCache<string, Promise<KeyPair>>;
  snapshotSlots: SnapshotSlots;
  /** If set, the snapshot before an upgrade goes to this folder instead of the hub, unless the account has a bucket. */
  snapshotFolder?: string;
}
