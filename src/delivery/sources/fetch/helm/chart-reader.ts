// Gives a chart all its dependencies in charts/, as `helm dependency build` would.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Stalled } from '../../../../common/failures.ts';
import { decodeText } from '../../formats/documents.ts';
import { SOURCE_LIMIT, type SourceFiles } from '../../source-files.ts';
import type { SourceClient } from '../access/client.ts';
import { parseURL } from '../access/urls.ts';
import { unpack } from '../files/archive.ts';
import { onlyFolderIn, type FileTree, type Folder, type SkipsEntry } from '../files/file-tree.ts';
import { Budget, tooLarge } from '../limits.ts';
import { quoted } from '../quoting.ts';
import {
  chartNameIn,
  dependenciesOf,
  lockedVersion,
  locksOf,
  satisfies,
  type Dependency,
} from './dependency-list.ts';
import { findChart } from './find-chart.ts';
import { HELMIGNORE, parseHelmignore } from './helmignore.ts';

const MAX_DEPTH = 10;
const PACKED_CHART = /(^|\/)charts\/[^/]+\.tgz$/;
const OWN_SUBCHART = /^charts\/[^/]+(\.tgz|\/Chart\.yaml)$/;
/** Helm reads these to fetch the dependencies, even if the chart ignores them. */
const LOCK_FILE = /^(Chart|requirements)\.lock$/;

/** The chart in an archive that `helm package` has made. */
export function chartFolderIn(tree: FileTree): Folder {
  const [, folder] = onlyFolderIn(tree.top) ?? [];
  if (folder?.children.has('Chart.yaml')) return folder;
  throw new Stalled(
    'InvalidSource',
    `${tree.what} is not a packaged chart, which has one folder with a Chart.yaml; make it with "helm package"`,
  );
}

/** Reads one chart. Its files and those of all its dependencies, unpacked, share one limit. */
export class ChartReader {
  readonly #client: SourceClient;
  readonly #tree: FileTree;
  readonly #budget: Budget;

  constructor(client: SourceClient, tree: FileTree) {
    this.#client = client;
    this.#tree = tree;
    this.#budget = new Budget(`the chart of ${tree.what}, with its dependencies,`);
  }

  /**
   * The files by their path from the chart's folder. `.helmignore` is applied here, except to a package, and is
   * left out, because Helm would apply it to the dependencies that are added too.
   */
  async read(folder: Folder, { isPackage = false, depth = 0 } = {}): Promise<SourceFiles> {
    const tree = this.#tree;
    this.#checkDepth(depth);
    const found = await tree.filesUnder(
      folder,
      isPackage ? undefined : await this.#ignoredIn(folder),
    );
    found.delete(HELMIGNORE);
    const files = await tree.read(found, this.#budget);
    const vendored = await this.#inspectSubcharts(files, tree.what, depth);
    const missing = dependenciesOf(files, tree.what).filter(({ name }) => !vendored.has(name));
    const locks = missing.length > 0 ? locksOf(files, tree.what) : [];

    // A chart that is used under several aliases is listed once for each.
    const distinct = new Map(missing.map((each) => [JSON.stringify(each), each]));
    for (const dependency of distinct.values()) {
      const what = `dependency ${quoted(dependency.name)} of ${tree.what}`;
      if (!/^\w[\w.-]*$/.test(dependency.name)) {
        throw invalid(what, 'is not the name of a chart; correct it');
      }
      const version = lockedVersion(dependency, locks, tree.what);
      const added = dependency.repository.startsWith('file://')
        ? await this.#copy(dependency, { from: folder, what, depth })
        : await this.#download({ ...dependency, version }, what, depth);
      for (const [path, content] of added) files.set(`charts/${path}`, content);
    }
    return files;
  }

  async #ignoredIn(folder: Folder): Promise<SkipsEntry> {
    const tree = this.#tree;
    const found = tree.find(HELMIGNORE, folder);
    const files = await tree.read(
      found?.type === 'file' ? [[HELMIGNORE, found]] : [],
      this.#budget,
    );
    const text = decodeText(files.get(HELMIGNORE) ?? Buffer.alloc(0));
    const what = `the ${HELMIGNORE} of ${tree.what}`;
    const ignores = parseHelmignore(text, what);
    if (ignores('Chart.yaml', false)) {
      throw invalid(what, 'leaves out Chart.yaml, as a rule with "!" does; remove that rule');
    }
    return (path, isFolder) => !LOCK_FILE.test(path) && ignores(path, isFolder);
  }

  async #copy(
    dependency: Dependency,
    { from, what, depth }: { from: Folder; what: string; depth: number },
  ): Promise<[string, Buffer][]> {
    const { name, version, repository } = dependency;
    const path = repository.slice('file://'.length);
    const folder = path.startsWith('/')
      ? undefined
      : this.#tree.usable(path, this.#tree.find(path, from));
    if (folder?.type !== 'folder' || !folder.children.has('Chart.yaml')) {
      throw invalid(
        what,
        `names ${quoted(repository)}, which is no chart inside the source; correct the path`,
      );
    }
    const files = await this.read(folder, { depth: depth + 1 });
    if (!satisfies(files, dependency, what)) {
      throw invalid(
        what,
        `names ${quoted(repository)}, which is another chart or does not match ${quoted(version)}; correct the dependency`,
      );
    }
    return [...files].map(([file, content]) => [`${name}/${file}`, content]);
  }

  async #download(
    { name, version, repository }: Dependency,
    what: string,
    depth: number,
  ): Promise<[string, Buffer][]> {
    if (!repository.includes('://')) {
      throw invalid(
        what,
        "is not in charts/, and its repository is not a URL; add it to charts/, or give the repository's URL",
      );
    }
    const repo = parseURL(repository, `the repository of ${what}`);
    const found = await findChart(this.#client, { repo, chart: name, version });
    const archive = await found.download(SOURCE_LIMIT.bytes);
    this.#budget.spend(archive.length);
    await this.#inspectArchive(archive, found.what, depth + 1);
    const suffix = found.version.replace(/@.*/s, '').replaceAll(/[^\w.+-]/g, '_');
    return [[`${name}-${suffix}.tgz`, archive]];
  }

  /** Checks and counts the archives that Helm will unpack. Returns the names of the charts in charts/. */
  async #inspectSubcharts(files: SourceFiles, what: string, depth: number): Promise<Set<string>> {
    const names = new Set<string>();
    for (const [path, content] of files) {
      const packedName = PACKED_CHART.test(path)
        ? await this.#inspectArchive(content, `${quoted(path)} in ${what}`, depth + 1)
        : undefined;
      if (!OWN_SUBCHART.test(path)) continue;
      await nextTurn();
      names.add(packedName ?? chartNameIn(files, path, what));
    }
    return names;
  }

  /** Returns the name of the chart. */
  async #inspectArchive(archive: Buffer, what: string, depth: number): Promise<string> {
    this.#checkDepth(depth);
    const tree = await unpack(archive, this.#budget, this.#client.signal, what);
    const files = await tree.read(await tree.filesUnder(chartFolderIn(tree)), new Budget(what));
    await this.#inspectSubcharts(files, what, depth);
    return chartNameIn(files, 'Chart.yaml', what);
  }

  #checkDepth(depth: number): void {
    if (depth > MAX_DEPTH) throw tooLarge(this.#tree.what, `${MAX_DEPTH} levels of dependencies`);
  }
}

const invalid = (what: string, problem: string): Stalled =>
  new Stalled('InvalidSource', `${what} ${problem}`);
