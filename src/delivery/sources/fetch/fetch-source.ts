import type { Source } from '../../../api/source.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import type { Sender } from '../../sync/rights.ts';
import type { FetchedSource } from '../source-files.ts';

export interface FetchOptions {
  /** For the Repositories and their credentials. */
  hub: ObjectReader;
  /** Decides which URLs may be fetched. */
  sender: Sender;
  signal: AbortSignal;
}

/** Throws Stalled if only a person can help, and any other error if another try may. No message holds a credential. */
export function fetchSource(_source: Source, _options: FetchOptions): Promise<FetchedSource> {
  return Promise.reject(new Error('not written yet'));
}

/** The `version` that `fetchSource` would give now, found without downloading the files where that is possible. */
export function resolveVersion(_source: Source, _options: FetchOptions): Promise<string> {
  return Promise.reject(new Error('not written yet'));
}
