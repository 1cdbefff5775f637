import type { Copy, ReleasedRef } from '../../api/delivery.ts';
import type { JsonObject } from '../../common/json.ts';

/** How a Distribution or an Application stands with one cluster. */
export interface SyncResult {
  outcome:
    | 'Delivered'
    /** Delivered, where health counts too. */
    | 'Unhealthy'
    /** Changed in the member, and left so by choice. */
    | 'Drifted'
    /** Its stage has not been reached. */
    | 'Queued'
    | 'Removed'
    /** Failed in a way that may pass. */
    | 'Retrying'
    /** Failed until a person acts. */
    | 'Refused'
    /** A target that is offline. */
    | 'Offline'
    /** A target that is not approved. */
    | 'Waiting'
    /** Passed over by `all`, which is no failure. */
    | 'Skipped'
    /** No longer a target, but its copies cannot or must not be removed now. */
    | 'Stranded';
  reason: string;
  message: string;
  /** The cluster holds nothing of ours, and can leave the inventory. */
  isClean?: boolean;
  copy?: Copy;
  /** What was left running there, and is no longer managed. */
  released?: ReleasedRef[];
  /** Of an Application. */
  workloadStatus?: JsonObject;
  /** The workload was written, and what failed came after it. */
  hasTraitFailed?: boolean;
}

export type SyncResults = Record<string, SyncResult>;

export const DELIVERED: SyncResult = {
  outcome: 'Delivered',
  reason: 'ResourceReady',
  message: 'Resource is ready',
};

export const REMOVED: SyncResult = {
  outcome: 'Removed',
  reason: 'ResourceDeleted',
  message: 'Resource is deleted',
  isClean: true,
};

/** The reason of a cluster that was left with some of its objects still running. */
export const KEPT = 'ResourceKept';

export const NEWER_CONTENT = 'NewerContent';

export const NO_TARGETS = 'NoTargets';
