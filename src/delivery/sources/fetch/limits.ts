// docs/repositories.md states these for users.
import { Stalled } from '../../../common/failures.ts';
import { SOURCE_LIMIT } from '../source-files.ts';

export const MIB = 2 ** 20;

export interface FilesLimit {
  bytes: number;
  files: number;
}

/** For a Helm repository's index, a Git repository or an archive, of which only a folder may be needed. */
export const DOWNLOAD_LIMIT: FilesLimit = { bytes: 100 * MIB, files: 100_000 };

export const FETCH_SECONDS = 240;
/** For a server that has stopped sending. */
export const SILENCE_SECONDS = 30;
export const MAX_PATH_LENGTH = 1024;

export const tooLarge = (what: string, limit: string): Stalled =>
  new Stalled(
    'SourceTooLarge',
    `${what} is over the limit of ${limit}; make it smaller, or split it`,
  );

export const tooManyBytes = (what: string, bytes: number): Stalled =>
  tooLarge(what, `${Math.floor(bytes / MIB)} MiB`);

/** Counts files and their bytes, and throws as soon as either is over the limit. */
export class Budget {
  /** Names what is counted, in messages. */
  readonly what: string;
  readonly limit: FilesLimit;
  #bytes = 0;
  #files = 0;

  constructor(what: string, limit = SOURCE_LIMIT) {
    this.what = what;
    this.limit = limit;
  }

  spend(bytes: number, files = 1): void {
    this.#bytes += bytes;
    this.#files += files;
    if (this.#bytes > this.limit.bytes) throw tooManyBytes(this.what, this.limit.bytes);
    if (this.#files > this.limit.files) {
      throw tooLarge(this.what, `${this.limit.files.toLocaleString('en')} files`);
    }
  }
}

/** For the versions of a chart, and the tags of a repository. */
export const MAX_VERSIONS = 20_000;

export const tooManyVersions = (what: string): Stalled =>
  tooLarge(what, `${MAX_VERSIONS.toLocaleString('en')} versions`);
