import type { Source } from '../../../api/source.ts';
import { required, Stalled } from '../../../common/failures.ts';
import type { ObjectReader } from '../../../runtime/readers.ts';
import type { Sender } from '../../sync/rights.ts';
import { decodeText } from '../formats/documents.ts';
import { SOURCE_LIMIT, type FetchedSource, type SourceTree } from '../source-files.ts';
import { Access } from './access/access.ts';
import { SourceClient } from './access/client.ts';
import { parseURL } from './access/urls.ts';
import { isArchive, unpack } from './files/archive.ts';
import type { FoundFile } from './found.ts';
import { Clone } from './git/clone.ts';
import { downloadCommit, treeOf } from './git/commit.ts';
import { resolveRef, versionOf } from './git/refs.ts';
import { chartFolderIn, ChartReader } from './helm/chart-reader.ts';
import { findChart } from './helm/find-chart.ts';
import { Budget, DOWNLOAD_LIMIT, FETCH_SECONDS } from './limits.ts';
import { defaultPathIn, neededFiles, normalPath } from './needed-files.ts';
import { findInRegistry } from './oci/artifact.ts';
import { findWebFile } from './web-file.ts';

export interface FetchOptions {
  /** For the Repositories and their credentials. */
  hub: ObjectReader;
  /** Decides which URLs may be fetched. */
  sender: Sender;
  signal: AbortSignal;
}

/** Throws Stalled if only a person can help, and any other error if another try may. No message holds a credential. */
export const fetchSource = (source: Source, options: FetchOptions): Promise<FetchedSource> =>
  withClient(options, async (client) => {
    const path = normalPath((source.git ?? source.oci ?? source.http)?.path);
    if (source.git) {
      await using clone = await Clone.open(client, parseURL(source.git.url, 'source.git.url'));
      const target = await downloadCommit(clone, await resolveRef(clone, source.git.ref));
      const tree = await neededFiles(client, await treeOf(clone, target), path);
      return { ...tree, version: versionOf(target) };
    }
    const file = await findFile(client, source);
    const tree = source.helm?.repo
      ? await readChart(client, file)
      : await readFile(client, file, path);
    return { ...tree, version: file.version };
  });

/** The `version` that `fetchSource` would give now, found without downloading the files where that is possible. */
export const resolveVersion = (source: Source, options: FetchOptions): Promise<string> =>
  withClient(options, async (client) => {
    if (!source.git) return (await findFile(client, source)).version;
    await using clone = await Clone.open(client, parseURL(source.git.url, 'source.git.url'));
    return versionOf(await resolveRef(clone, source.git.ref));
  });

async function withClient<T>(
  { hub, sender, signal }: FetchOptions,
  work: (client: SourceClient) => Promise<T>,
): Promise<T> {
  const deadline = AbortSignal.timeout(FETCH_SECONDS * 1000);
  await using client = new SourceClient(
    await Access.load(hub, sender),
    AbortSignal.any([signal, deadline]),
  );
  try {
    return await work(client);
  } catch (error) {
    signal.throwIfAborted();
    if (!deadline.aborted) throw error;
    throw new Error(`the fetch took more than ${FETCH_SECONDS} seconds`, { cause: error });
  }
}

function findFile(client: SourceClient, { helm, oci, http }: Source): Promise<FoundFile> {
  if (http) return findWebFile(client, http);
  if (oci) {
    const url = parseURL(oci.url, 'source.oci.url');
    return findInRegistry(client, url, { wanted: oci.ref ?? 'latest', isChart: false });
  }
  return findChart(client, {
    repo: parseURL(required(helm?.repo, 'source.helm.repo'), 'source.helm.repo'),
    chart: required(helm?.chart, 'source.helm.chart'),
    version: helm?.version ?? '',
  });
}

async function readChart(client: SourceClient, file: FoundFile): Promise<SourceTree> {
  const archive = await file.download(SOURCE_LIMIT.bytes);
  const tree = await unpack(archive, new Budget(file.what), client.signal);
  const files = await new ChartReader(client, tree).read(chartFolderIn(tree), { isPackage: true });
  return { path: '', files };
}

/** The file is an archive, or else YAML. */
async function readFile(client: SourceClient, file: FoundFile, path: string): Promise<SourceTree> {
  const content = await file.download(DOWNLOAD_LIMIT.bytes);
  if (isArchive(content)) {
    const tree = await unpack(content, new Budget(file.what, DOWNLOAD_LIMIT), client.signal);
    const folder = path || defaultPathIn(tree);
    return neededFiles(client, tree, folder, { isPackage: folder !== path });
  }
  checkMayBeYaml(content, file.what);
  if (path) {
    throw new Stalled(
      'PathNotFound',
      `${file.what} is not a tar.gz archive, so it has no folders; remove the path`,
    );
  }
  new Budget(file.what).spend(content.length);
  return { path, files: new Map([['manifests.yaml', content]]) };
}

/** What a wrong URL often gives, by how it begins. A parser's complaint about line 1 would not name the cause. */
const NOT_YAML: [RegExp, string][] = [
  [/^\s*<(!doctype|html|\?xml)/i, 'is a web page'],
  [/^(PK\p{Cc}|BZh\d|\uFFFD7zXZ|\(\uFFFD\/\uFFFD)/u, 'is an archive of another format'],
];

function checkMayBeYaml(content: Buffer, what: string): void {
  const start = decodeText(content.subarray(0, 4096));
  const [, problem] = NOT_YAML.find(([pattern]) => pattern.test(start)) ?? [];
  if (!problem) return;
  throw new Stalled(
    'InvalidSource',
    `${what} ${problem}; give the URL of the raw YAML file, or of a tar.gz archive`,
  );
}
