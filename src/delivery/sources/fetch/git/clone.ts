// A temporary bare repository. Nothing is checked out, so no hook, filter, link or submodule of the source takes effect.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Stalled } from '../../../../common/failures.ts';
import { LimitExceeded, runProgram } from '../../run-program.ts';
import type { SourceClient } from '../access/client.ts';
import { DOWNLOAD_LIMIT, FETCH_SECONDS, MIB } from '../limits.ts';
import { quoted, shownURL } from '../quoting.ts';
import { GitRelay } from './relay.ts';

const LIMITS = {
  seconds: FETCH_SECONDS,
  memoryBytes: 512 * MIB,
  outputBytes: 32 * MIB,
  fileBytes: DOWNLOAD_LIMIT.bytes + MIB,
};

const SETTINGS = {
  'credential.helper': '',
  'core.hooksPath': '/dev/null',
  'http.followRedirects': 'false',
  // Objects stay packed, so the disk never holds more than was downloaded.
  'fetch.unpackLimit': '1',
  'pack.threads': '1',
  'core.bigFileThreshold': '16m',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** git has failed although every request succeeded. */
export class GitFailed extends Error {
  /** The server has said that it does not have a commit that was asked for. */
  readonly lacksCommit: boolean;

  constructor(message: string, stderr: string) {
    super(message);
    this.lacksCommit = stderr.includes('not our ref');
  }
}

export class Clone implements AsyncDisposable {
  /** The repository's URL, for messages. */
  readonly what: string;
  readonly signal: AbortSignal;
  readonly #relay: GitRelay;
  readonly #folder: string;

  private constructor(what: string, signal: AbortSignal, relay: GitRelay, folder: string) {
    this.what = what;
    this.signal = signal;
    this.#relay = relay;
    this.#folder = folder;
  }

  static async open(client: SourceClient, url: URL): Promise<Clone> {
    if (url.search) {
      throw new Stalled(
        'InvalidURL',
        `the URL of a Git repository has no query; remove it from ${shownURL(url)}`,
      );
    }
    await client.access.grantFor(url);
    const folder = await mkdtemp(join(tmpdir(), 'slipway-git-'));
    return new Clone(shownURL(url), client.signal, await GitRelay.open(client, url), folder);
  }

  /** Runs git, to which the repository is known as `origin`, and returns its output. */
  async run(args: string[], input?: string): Promise<Buffer> {
    const options = {
      cwd: this.#folder,
      env: this.#environment(),
      input,
      limits: LIMITS,
      signal: this.signal,
    };
    const { status, stdout, stderr } = await runProgram('git', args, options).catch(
      (error: unknown) => {
        if (!(error instanceof LimitExceeded) || error.limit === 'seconds') throw error;
        throw new Stalled(
          'SourceTooLarge',
          `${this.what} is too large: ${error.message}; put the manifests in a smaller repository`,
        );
      },
    );
    if (status === 0) return stdout;
    if (this.#relay.failure instanceof Error) throw this.#relay.failure;
    // The last line is git's own verdict. What follows "remote error" would be the server's words.
    const lastLine = stderr.trim().split('\n').at(-1) ?? '';
    const verdict = lastLine
      .replaceAll(this.#relay.url, this.what)
      .replace(/(remote( error)?):.*/, '$1');
    throw new GitFailed(`git could not read ${this.what}: ${quoted(verdict, 120)}`, stderr);
  }

  /** The relay's URL is a secret, so it is not among the arguments, which every user can list. */
  #environment(): Record<string, string> {
    const settings = Object.entries({ ...SETTINGS, 'remote.origin.url': this.#relay.url });
    return {
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CEILING_DIRECTORIES: dirname(this.#folder),
      GIT_ALLOW_PROTOCOL: 'http',
      GIT_TERMINAL_PROMPT: '0',
      GIT_NO_REPLACE_OBJECTS: '1',
      GIT_CONFIG_COUNT: String(settings.length),
      ...Object.fromEntries(
        settings.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key] as const,
          [`GIT_CONFIG_VALUE_${index}`, value] as const,
        ]),
      ),
    };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#relay[Symbol.asyncDispose]();
    await rm(this.#folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
