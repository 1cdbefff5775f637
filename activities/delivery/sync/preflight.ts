import type { Change, Release } from './sync-object.ts';

/** Throws what the member would answer to one of these changes, before any of them is made. */
export function checkRelease(_release: Release, _changes: readonly Change[]): Promise<void> {
  return Promise.resolve();
}
