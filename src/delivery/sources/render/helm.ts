import { join } from 'node:path';
import type { JsonObject } from '../../../common/json.ts';
import { splitDocuments, type DocumentText } from '../formats/documents.ts';
import { asYamlDocument } from '../formats/json-as-yaml.ts';
import { runRenderer, SOURCE_FOLDER } from './renderer.ts';

/** What a chart is rendered with. Plain YAML and kustomizations use none of it. */
export interface ChartInputs {
  releaseName: string;
  namespace: string;
  /** Files of values, weakest first, which Helm merges as it does those of `--values`. */
  values: JsonObject[];
  /** Such as `v1.34.3`. */
  kubeVersion: string;
  /** Such as `apps/v1` and `apps/v1/Deployment`. */
  apiVersions: string[];
  isUpgrade: boolean;
}

/** Helm's other folders are under the home folder, which holds nothing but the source. */
const ENVIRONMENT = { KUBECONFIG: '/dev/null', HELM_NO_PLUGINS: '1', HELM_PLUGINS: '/dev/null' };

/** Runs `helm template` on the chart in the source folder of `cwd`. */
export async function templateChart(
  cwd: string,
  inputs: ChartInputs,
  signal: AbortSignal,
): Promise<Iterable<DocumentText>> {
  const args = [
    'template',
    '--include-crds',
    `--namespace=${inputs.namespace}`,
    `--kube-version=${inputs.kubeVersion}`,
    `--is-upgrade=${inputs.isUpgrade}`,
    ...apiVersionFlags(inputs.apiVersions),
    // Values may be secret, so they are never written to disk.
    '--values=-',
    '--',
    inputs.releaseName,
    join(cwd, SOURCE_FOLDER),
  ];
  const input = inputs.values.map(asYamlDocument).join('');
  return documentsIn(await runRenderer('helm', args, { cwd, env: ENVIRONMENT, input, signal }));
}

/** Linux allows 128 KiB for an argument. */
const VERSIONS_PER_FLAG = 200;
/** Helm reads the flag as CSV, and a member chooses these names. */
const API_VERSION = /^[\w./-]{1,400}$/;

function apiVersionFlags(apiVersions: string[]): string[] {
  const names = apiVersions.filter((name) => API_VERSION.test(name));
  const flags = [];
  while (names.length > 0) {
    flags.push(`--api-versions=${names.splice(0, VERSIONS_PER_FLAG).join()}`);
  }
  return flags;
}

/** Helm names the template in a comment at the top of each document. */
function* documentsIn(output: string): Generator<DocumentText> {
  let template = 'the chart';
  for (const { text } of splitDocuments(output, template)) {
    const [header = '', name] = /^---\n# Source: (.*)\n/.exec(text) ?? [];
    template = name ?? template;
    yield { text: text.slice(header.length), source: `the output of ${template}`, line: 1 };
  }
}
