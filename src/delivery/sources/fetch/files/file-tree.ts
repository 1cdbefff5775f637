// The folders and files of an archive or a commit. They are never written to disk, so a link can reach nothing but them.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { required, Stalled } from '../../../../common/failures.ts';
import { Budget, DOWNLOAD_LIMIT, MAX_PATH_LENGTH, tooLarge } from '../limits.ts';
import { quoted } from '../quoting.ts';

export interface File {
  type: 'file';
  size: number;
  /** The bytes, or the id of the Git object that has them. */
  content: Buffer | string;
}

interface Link {
  type: 'link';
  target: string;
}

/** Something that is an error only if it is needed, such as a submodule in another folder. */
export interface Unusable {
  type: 'unusable';
  reason: string;
  /** Follows the path in a message. */
  problem: string;
}

export interface Folder {
  type: 'folder';
  children: Map<string, Folder | Leaf>;
  parent?: Folder;
}

type Leaf = File | Link | Unusable;
type Resolved = File | Folder | Unusable;

export type ReadObjects = (ids: string[]) => Promise<Buffer[]>;

export type SkipsEntry = (path: string, isFolder: boolean) => boolean;

const MAX_LINK_DEPTH = 20;
/** One link can lead through all the others, in a single turn of the event loop. */
const MAX_LINKS = 10_000;
const MILLISECONDS_PER_TURN = 10;

const badLink = (problem: string): Unusable => ({
  type: 'unusable',
  reason: 'UnsafeSource',
  problem: `${problem}; remove the link, or replace it with a copy`,
});
const LEADS_OUTSIDE = badLink('is a link that leads outside the source');
export const LEADS_NOWHERE = badLink('is a link to something that does not exist');
const LOOPS = badLink('is a link that leads back to itself');

export const joinPath = (...parts: string[]): string => parts.filter(Boolean).join('/');

export class FileTree {
  /** Names the archive or the commit in messages. */
  readonly what: string;
  readonly top: Folder = { type: 'folder', children: new Map() };
  readonly #signal: AbortSignal;
  readonly #readObjects?: ReadObjects;
  readonly #entries: Budget;
  readonly #targets = new Map<Link, Resolved>();
  #links = 0;
  #turnStart = performance.now();

  constructor(what: string, signal: AbortSignal, readObjects?: ReadObjects) {
    this.what = what;
    this.#signal = signal;
    this.#readObjects = readObjects;
    this.#entries = new Budget(what, DOWNLOAD_LIMIT);
  }

  /** Refuses a path that could lie outside the source. Without `leaf`, it adds a folder. */
  add(path: string, leaf?: Leaf): void {
    if (path.length > MAX_PATH_LENGTH) throw this.unsafe(path, 'has too long a path');
    if (/^[/\\]|(^|[/\\])\.\.([/\\]|$)|\0/.test(path)) {
      throw this.unsafe(path, 'points outside its folder');
    }
    const names = path.split('/').filter((name) => name !== '' && name !== '.');
    const leafName = leaf && names.pop();
    let folder = this.top;
    for (const name of names) {
      let child = folder.children.get(name);
      if (!child) {
        this.#entries.spend(0);
        folder.children.set(
          name,
          (child = { type: 'folder', children: new Map(), parent: folder }),
        );
      }
      if (child.type !== 'folder') throw this.unsafe(path, 'lies under a link or a file');
      folder = child;
    }
    if (!leaf) return;
    if (!leafName || folder.children.get(leafName)?.type === 'folder') {
      throw this.unsafe(path, 'is both a folder and a file');
    }
    this.#entries.spend(0);
    if (leaf.type === 'link' && ++this.#links > MAX_LINKS) {
      throw tooLarge(this.what, `${MAX_LINKS.toLocaleString('en')} links`);
    }
    folder.children.set(leafName, leaf);
  }

  unsafe(path: string, problem: string): Stalled {
    return new Stalled(
      'UnsafeSource',
      `${quoted(path)} in ${this.what} ${problem}; publish the source without it`,
    );
  }

  /** Throws for what cannot be used. */
  usable<T extends Resolved | undefined>(path: string, found: T): Exclude<T, Unusable> {
    if (found?.type !== 'unusable') return found as Exclude<T, Unusable>;
    throw new Stalled(found.reason, `${quoted(path)} in ${this.what} ${found.problem}`);
  }

  /** Follows links and "..", as a file system would whose root cannot be left. */
  find(path: string, from = this.top, depth = 0): Resolved | undefined {
    let found: Resolved | undefined = from;
    for (const name of path.split('/')) {
      if (found?.type !== 'folder') return found?.type === 'unusable' ? found : undefined;
      if (name === '..') found = found.parent ?? LEADS_OUTSIDE;
      else if (name !== '' && name !== '.') found = this.#childOf(found, name, depth);
    }
    return found;
  }

  #childOf(folder: Folder, name: string, depth = 0): Resolved | undefined {
    const child = folder.children.get(name);
    if (child?.type !== 'link') return child;
    if (child.target.startsWith('/')) return LEADS_OUTSIDE;
    if (child.target.length > MAX_PATH_LENGTH) return LEADS_NOWHERE;
    if (depth > MAX_LINK_DEPTH) return LOOPS;
    const target =
      this.#targets.get(child) ?? this.find(child.target, folder, depth + 1) ?? LEADS_NOWHERE;
    this.#targets.set(child, target);
    return target;
  }

  /** All files under a folder, by their path from it, with each link replaced by what it leads to. */
  async filesUnder(start: Folder, skips?: SkipsEntry): Promise<Map<string, File | Unusable>> {
    const files = new Map<string, File | Unusable>();
    const visited = new Budget(`${this.what}, with its links followed,`, DOWNLOAD_LIMIT);
    const visit = async (folder: Folder, prefix: string, above: Folder[]): Promise<void> => {
      for (const name of [...folder.children.keys()].sort()) {
        visited.spend(0);
        await this.giveWay();
        const path = joinPath(prefix, name);
        const child = this.#childOf(folder, name) ?? LEADS_NOWHERE;
        // A submodule or a broken link may stand for a folder.
        if (skips?.(path, child.type !== 'file')) continue;
        if (child.type !== 'folder') files.set(path, child);
        else if (above.includes(child) || path.length > MAX_PATH_LENGTH) files.set(path, LOOPS);
        else await visit(child, path, [...above, child]);
      }
    };
    await visit(start, '', [start]);
    return files;
  }

  /** The files are counted against the budget before any is read. */
  async read(
    wanted: Iterable<[string, File | Unusable]>,
    budget: Budget,
  ): Promise<Map<string, Buffer>> {
    const files = [...wanted].map(([path, found]) => ({ path, ...this.usable(path, found) }));
    for (const { size } of files) budget.spend(size);
    const ids = files.flatMap(({ content }) => (typeof content === 'string' ? [content] : []));
    const objects = ids.length > 0 ? await this.#readObjects?.(ids) : [];
    const byId = new Map(ids.map((id, index) => [id, objects?.[index]]));
    return new Map(
      files.map(({ path, content }) => [
        path,
        typeof content === 'string'
          ? required(byId.get(content), `Git object ${content}`)
          : content,
      ]),
    );
  }

  /** Await this in each step of a loop over the files, so that a large source does not hold the event loop. */
  async giveWay(): Promise<void> {
    if (performance.now() - this.#turnStart < MILLISECONDS_PER_TURN) return;
    await nextTurn();
    this.#signal.throwIfAborted();
    this.#turnStart = performance.now();
  }
}

/** The name and the content of a folder's only entry, if that is a folder. */
export function onlyFolderIn({ children }: Folder): [string, Folder] | undefined {
  const [name, child] = children.entries().next().value ?? [];
  return children.size === 1 && name && child?.type === 'folder' ? [name, child] : undefined;
}
