import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { validateDocuments, type Finding } from '../api/validate.ts';
import { parseDocuments } from '../kube/yaml.ts';

/** The hub takes at most 3 MB an object, and no sensible file has many of that size. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;

export function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const files = readdirSync(path).filter((name) => /\.(ya?ml|json)$/.test(name));
  if (files.length === 0) throw new Error(`${path} has no .yaml, .yml or .json file`);
  return files.sort().map((name) => join(path, name));
}

/** Each problem names the file and the object. */
export async function checkFile(file: string, namespace?: string): Promise<Finding[]> {
  const source = file === '-' ? 'standard input' : file;
  const findings = validateDocuments(parseDocuments(await read(file), source), namespace);
  if (findings.length === 0) throw new Error(`${source} holds no objects`);
  return findings.map((finding) => ({
    ...finding,
    problems: finding.problems.map((problem) => `${source}: ${finding.object}: ${problem}`),
  }));
}

async function read(file: string): Promise<string> {
  if (file === '-') return readAll(process.stdin);
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) throw new Error(`${file} does not exist; check the path`);
  if (size > MAX_FILE_BYTES) throw new Error(`${file} is larger than 16 MiB; split it`);
  return readFileSync(file, 'utf8');
}
