import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { Stalled } from '../../../common/failures.ts';
import { FairLimit } from '../../../common/fair-limit.ts';
import type { JsonObject } from '../../../common/json.ts';
import type { DocumentText } from '../formats/documents.ts';
import { checkedFilesOfKustomization } from '../formats/kustomization-files.ts';
import { documentsOfFolder } from '../formats/plain.ts';
import { formatOf, type SourceFiles, type SourceTree } from '../source-files.ts';
import { checkedFilesOfChart, readChart } from './chart-files.ts';
import { templateChart, type ChartInputs } from './helm.ts';
import { buildKustomization } from './kustomize.ts';
import { RENDERER_LIMITS } from './limits.ts';
import { readObjects } from './objects.ts';
import { SOURCE_FOLDER } from './renderer.ts';

export type { ChartInputs };

type Renderer = (inputs: ChartInputs, signal: AbortSignal) => Promise<Iterable<DocumentText>>;

/** One for each core, as far as half of the container's memory allows. */
const rendersAtOnce = (): number => {
  const memory = (process.constrainedMemory() || Infinity) / 2;
  const fitting = Math.floor(memory / RENDERER_LIMITS.memoryBytes);
  return Math.max(2, Math.min(availableParallelism(), fitting, 8));
};

const renders = new FairLimit(rendersAtOnce());

/** For a source that is no chart. */
export const NO_CHART: ChartInputs = {
  releaseName: '',
  namespace: '',
  values: [],
  kubeVersion: '',
  apiVersions: [],
  isUpgrade: false,
};

/** A source's files on disk, which can be rendered any number of times, also side by side. */
export class SourceFolder implements AsyncDisposable {
  readonly #renderer: Renderer;
  readonly #group: string;
  readonly #folder: string | undefined;

  private constructor(renderer: Renderer, group: string, folder?: string) {
    this.#renderer = renderer;
    this.#group = group;
    this.#folder = folder;
  }

  /**
   * Throws Stalled if the files must not be rendered. When renders have to wait, those of different
   * groups take turns, so `group` is best the namespace that asks.
   */
  static async open(tree: SourceTree, group = ''): Promise<SourceFolder> {
    switch (formatOf(tree)) {
      case 'chart': {
        const folder = await writeFolder(await checkedFilesOfChart(await readChart(tree)));
        return new SourceFolder((...args) => templateChart(folder, ...args), group, folder);
      }
      case 'kustomization': {
        const folder = await writeFolder(checkedFilesOfKustomization(tree));
        const build: Renderer = (_, signal) => buildKustomization(folder, tree.path, signal);
        return new SourceFolder(build, group, folder);
      }
      case 'plain':
        return new SourceFolder(() => Promise.resolve(documentsOfFolder(tree)), group);
    }
  }

  /**
   * The objects in the order of the output, with a chart's CRDs, hooks and tests, and with Lists flattened.
   * Throws Stalled for whatever is wrong with the source or the values. Its message may quote a value.
   */
  render(inputs: ChartInputs, signal: AbortSignal): Promise<JsonObject[]> {
    return renders.run(this.#group, async () => {
      signal.throwIfAborted();
      return readObjects(await this.#renderer(inputs, signal), signal);
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#folder) await removeFolder(this.#folder);
  }
}

const FILES_AT_ONCE = 8;

/** Returns a new private folder, which has the files in its source folder. */
async function writeFolder(files: SourceFiles): Promise<string> {
  // The programs name files by their real paths, which must be recognised in their errors.
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'slipway-render-')));
  const made = new Map<string, Promise<unknown>>();
  const write = async ([name, content]: [string, Buffer]): Promise<void> => {
    if (/\0|(^|\/)\.{0,2}(\/|$)/.test(name)) throw badName(name);
    const path = join(folder, SOURCE_FOLDER, name);
    const parent = dirname(path);
    if (!made.has(parent)) made.set(parent, mkdir(parent, { recursive: true }));
    try {
      await made.get(parent);
      // Where case is ignored, a second file must not replace one that has been checked.
      await writeFile(path, content, { flag: 'wx' });
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      throw ['EEXIST', 'EISDIR', 'ENOTDIR', 'ENAMETOOLONG'].includes(code) ? badName(name) : error;
    }
  };
  const limited = pLimit(FILES_AT_ONCE);
  const writes = [...files].map((file) => limited(write, file));
  await Promise.allSettled(writes);
  try {
    await Promise.all(writes);
    return folder;
  } catch (error) {
    await removeFolder(folder);
    throw error;
  }
}

const badName = (name: string): Stalled =>
  new Stalled(
    'RenderFailed',
    `the source's file ${JSON.stringify(name.slice(0, 200))} cannot be written, because its name is too long, is not valid or clashes with another; rename it`,
  );

const removeFolder = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true });
