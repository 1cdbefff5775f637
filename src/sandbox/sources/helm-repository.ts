// A Helm repository on loopback, whose charts and index are made by the real `helm`.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtempDisposable, readFile, rename } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { findPrograms } from '../../toolchain/programs.js';

const exec = promisify(execFile);

export interface ChartVersion {
  /** Default: the one in Chart.yaml. */
  version?: string;
  appVersion?: string;
}

/** Packages the chart in the folder `chart` into the folder `destination`, and returns the archive's path. */
export async function packageChart(
  chart: string,
  destination: string,
  { version, appVersion }: ChartVersion = {},
): Promise<string> {
  const { helm } = await findPrograms(['helm']);
  const { stdout } = await exec(helm, [
    'package',
    `--destination=${destination}`,
    ...(version ? [`--version=${version}`] : []),
    ...(appVersion ? [`--app-version=${appVersion}`] : []),
    '--',
    chart,
  ]);
  return join(destination, basename(stdout.trim()));
}

/** Adds a chart to the repository in `folder`. A client never sees half an index. */
export async function publishChart(
  folder: string,
  chart: string,
  version: ChartVersion = {},
): Promise<void> {
  const { helm } = await findPrograms(['helm']);
  await mkdir(folder, { recursive: true });
  await using staging = await mkdtempDisposable(join(folder, '.staging-'));
  const archive = await packageChart(chart, staging.path, version);
  await exec(helm, ['repo', 'index', `--merge=${join(folder, 'index.yaml')}`, '--', staging.path]);
  for (const name of [basename(archive), 'index.yaml']) {
    await rename(join(staging.path, name), join(folder, name));
  }
}

/** Answers with the files under `folder`. */
export const staticFiles =
  (folder: string): RequestListener =>
  ({ url = '/' }, response) => {
    // Parsing removes every "..", and nothing is decoded afterwards.
    const path = URL.parse(url, 'http://127.0.0.1')?.pathname ?? '/';
    readFile(join(folder, path)).then(
      (content) => response.end(content),
      () => response.writeHead(404).end(),
    );
  };

export interface HelmRepositoryServer extends AsyncDisposable {
  url: string;
}

/** Serves the repository in `folder`, by default on a free port. */
export async function serveHelmRepository(folder: string, port = 0): Promise<HelmRepositoryServer> {
  const server = createServer(staticFiles(folder));
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
