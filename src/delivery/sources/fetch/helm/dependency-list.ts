// Reads what a chart says about itself and its dependencies.
import { Stalled } from '../../../../common/failures.ts';
import { checkSize, MAKE_SMALLER, measure } from '../../../../common/json-size.ts';
import { asRecord, asText, recordsIn, type JsonObject } from '../../../../common/json.ts';
import { parseAsKubectl } from '../../../../kube/yaml.ts';
import { decodeText } from '../../formats/documents.ts';
import type { SourceFiles } from '../../source-files.ts';
import { tooLarge } from '../limits.ts';
import { quoted } from '../quoting.ts';
import { bestVersion } from '../version-ranges.ts';

export interface Dependency {
  name: string;
  /** A version or a range. */
  version: string;
  repository: string;
}

const LIMIT = { values: 10_000, characters: 256 * 1024 };
const MAX_DEPENDENCIES = 200;

function documentIn(files: SourceFiles, path: string, what: string): JsonObject | undefined {
  const content = files.get(path);
  if (!content) return undefined;
  const source = `${quoted(path)} of ${what}`;
  checkSize({ values: 0, characters: content.length }, LIMIT, source, MAKE_SMALLER);
  const [document] = parseAsKubectl(decodeText(content), source, LIMIT, 1);
  measure(document, LIMIT, source);
  return asRecord(document);
}

export const chartNameIn = (files: SourceFiles, path: string, what: string): string =>
  asText(documentIn(files, path, what)?.name);

export function satisfies(
  files: SourceFiles,
  { name, version }: Dependency,
  what: string,
): boolean {
  const chart = documentIn(files, 'Chart.yaml', what);
  return chart?.name === name && bestVersion([asText(chart.version)], version) !== undefined;
}

/** From the first of these files that the chart has. Charts of API version v1 have files of their own for this. */
function listIn(files: SourceFiles, paths: string[], what: string): Dependency[] {
  const path = paths.find((candidate) => files.has(candidate)) ?? '';
  const listed = recordsIn(documentIn(files, path, what)?.dependencies);
  if (listed.length > MAX_DEPENDENCIES) throw tooLarge(what, `${MAX_DEPENDENCIES} dependencies`);
  return listed.map(({ name, version, repository }) => ({
    name: asText(name ?? ''),
    version: asText(version ?? ''),
    repository: asText(repository ?? ''),
  }));
}

export const dependenciesOf = (files: SourceFiles, what: string): Dependency[] =>
  listIn(files, ['requirements.yaml', 'Chart.yaml'], what);

export const locksOf = (files: SourceFiles, what: string): Dependency[] =>
  listIn(files, ['Chart.lock', 'requirements.lock'], what);

/** The version that `helm dependency build` would fetch. Like it, this refuses a lock that is out of date. */
export function lockedVersion(dependency: Dependency, locks: Dependency[], what: string): string {
  if (locks.length === 0) return dependency.version;
  const locked = locks.filter(({ name }) => name === dependency.name).map(({ version }) => version);
  const version = bestVersion(locked, dependency.version);
  if (version !== undefined) return version;
  throw new Stalled(
    'InvalidSource',
    `the lock file of ${what} has no version of ${quoted(dependency.name)} that matches ${quoted(dependency.version)}; run "helm dependency update", and publish the result`,
  );
}
