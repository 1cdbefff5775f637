// Takes from a commit or an archive only what rendering reads, so that a change elsewhere makes no new revision.
import { posix } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Stalled } from '../../../common/failures.ts';
import { formatList } from '../../../common/text.ts';
import { filesOfKustomization } from '../formats/kustomization-files.ts';
import { isHidden, isManifestFile } from '../formats/plain.ts';
import {
  formatOf,
  KUSTOMIZATION_FILES,
  type SourceFiles,
  type SourceTree,
} from '../source-files.ts';
import type { SourceClient } from './access/client.ts';
import {
  joinPath,
  onlyFolderIn,
  type File,
  type FileTree,
  type Folder,
} from './files/file-tree.ts';
import { ChartReader } from './helm/chart-reader.ts';
import { Budget, tooLarge } from './limits.ts';
import { quoted } from './quoting.ts';

const MAX_KUSTOMIZATION_DEPTH = 50;

/** People write `./deploy/`, `/deploy` and `.` for paths from the top of a source. */
export function normalPath(path = ''): string {
  const normal = posix.normalize(`./${path}`).replace(/\/$/, '');
  if (!/^\.\.(\/|$)/.test(normal)) return normal === '.' ? '' : normal;
  throw new Stalled(
    'UnsafeSource',
    `the path ${quoted(path)} leads outside the source; correct it`,
  );
}

/** An archive of one chart or kustomization often has it in a folder, which `path` then need not name. */
export function defaultPathIn(tree: FileTree): string {
  const [path = ''] = onlyFolderIn(tree.top) ?? [];
  return formatOf({ files: new UnreadFiles(tree), path }) === 'plain' ? '' : path;
}

export async function neededFiles(
  client: SourceClient,
  tree: FileTree,
  path: string,
  { isPackage = false } = {},
): Promise<SourceTree> {
  const folder = folderAt(tree, path);
  const budget = new Budget(`what is needed of ${tree.what}`);
  const fromTop = <T>(files: Iterable<[string, T]>): [string, T][] =>
    [...files].map(([name, file]) => [joinPath(path, name), file]);

  switch (formatOf({ files: new UnreadFiles(tree), path })) {
    case 'chart': {
      const files = await new ChartReader(client, tree).read(folder, { isPackage });
      return { path, files: new Map(fromTop(files)) };
    }
    case 'kustomization':
      return { path, files: await readKustomization(tree, path, budget) };
    case 'plain': {
      const visible = fromTop(await tree.filesUnder(folder, isHidden));
      checkAllPlain(
        visible.map(([name]) => name),
        tree.what,
      );
      // A submodule or a broken link may stand for manifests, and to skip it would remove their objects.
      const wanted = visible.filter(
        ([name, { type }]) => type !== 'file' || isManifestFile(posix.basename(name)),
      );
      return { path, files: await tree.read(wanted, budget) };
    }
  }
}

/** Taken as plain YAML, the patches of a kustomization would be delivered as if they were whole objects. */
function checkAllPlain(paths: string[], what: string): void {
  const marks = ['Chart.yaml', ...KUSTOMIZATION_FILES];
  const folders = paths
    .filter((path) => marks.includes(posix.basename(path)))
    .map((path) => quoted(posix.dirname(path), 100));
  if (folders.length === 0) return;
  throw new Stalled(
    'InvalidSource',
    `${what} has a chart or a kustomization below the source's path, in ${formatList(folders)}; set the path to one of them, or add a kustomization.yaml that lists what to deliver`,
  );
}

function folderAt(tree: FileTree, path: string): Folder {
  const found = tree.usable(path, tree.find(path));
  if (found?.type === 'folder') return found;
  const folders = [...tree.top.children].filter(([, { type }]) => type === 'folder');
  const listed = formatList(folders.map(([name]) => quoted(name, 60))) || 'none';
  throw new Stalled(
    'PathNotFound',
    found
      ? `${quoted(path)} in ${tree.what} is a file; set the path to a folder`
      : `${tree.what} has no folder ${quoted(path)}; correct the path. Its top folders are: ${listed}`,
  );
}

const NOT_READ = Buffer.alloc(0);

/** Answers for every file of the tree. One that has not been read seems empty, and is noted in `asked`. */
class UnreadFiles extends Map<string, Buffer> {
  readonly asked = new Map<string, File>();
  readonly #tree: FileTree;

  constructor(tree: FileTree) {
    super();
    this.#tree = tree;
  }

  #fileAt(path: string): File | undefined {
    const found = this.#tree.usable(path, this.#tree.find(path));
    return found?.type === 'file' ? found : undefined;
  }

  override has(path: string): boolean {
    return this.#fileAt(path) !== undefined;
  }

  override get(path: string): Buffer | undefined {
    const file = super.has(path) ? undefined : this.#fileAt(path);
    if (file) this.asked.set(path, file);
    return file ? NOT_READ : super.get(path);
  }
}

/** Each round reads the files that those of the round before refer to. */
async function readKustomization(
  tree: FileTree,
  path: string,
  budget: Budget,
): Promise<SourceFiles> {
  const files = new UnreadFiles(tree);
  for (let depth = 0; depth < MAX_KUSTOMIZATION_DEPTH; depth++) {
    const reached = filesOfKustomization({ files, path });
    if (files.asked.size === 0) return reached;
    for (const [name, content] of await tree.read(files.asked, budget)) files.set(name, content);
    files.asked.clear();
    await nextTurn();
  }
  throw tooLarge(`the kustomization of ${tree.what}`, `${MAX_KUSTOMIZATION_DEPTH} levels`);
}
