/** A file whose version is known, and which has not necessarily been downloaded. */
export interface FoundFile {
  version: string;
  /** Names it in messages. */
  what: string;
  /** Verifies its checksum, if it has one. */
  download(maxBytes: number): Promise<Buffer>;
}
