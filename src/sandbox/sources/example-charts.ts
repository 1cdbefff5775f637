// The sandbox's own Helm repository, which holds the chart of the demo and the tutorial.
import { fileURLToPath } from 'node:url';
import { repositories } from '../../api/repository.ts';
import { required } from '../../common/failures.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { SandboxFolder } from '../folder.ts';
import { publishChart, serveHelmRepository } from './helm-repository.ts';

export const EXAMPLE_CHART = fileURLToPath(
  new URL('../../../examples/charts/greeter', import.meta.url),
);

export const chartsFolderOf = (folder: SandboxFolder): string => folder.path('state/charts');

export const chartsURLOf = (folder: SandboxFolder): string =>
  required(folder.info.chartsURL, "the URL of the sandbox's Helm repository");

/** Publishes the chart, and opens the repository to every namespace. */
export async function offerExampleCharts(folder: SandboxFolder, hub: KubeClient): Promise<void> {
  await publishChart(chartsFolderOf(folder), EXAMPLE_CHART);
  await hub.apply(repositories, {
    metadata: { name: 'examples' },
    spec: { url: chartsURLOf(folder), allowedNamespaces: ['*'] },
  });
}

/** Serves until the process ends. */
export async function serveExampleCharts(folder: SandboxFolder): Promise<void> {
  await serveHelmRepository(chartsFolderOf(folder), Number(new URL(chartsURLOf(folder)).port));
}
