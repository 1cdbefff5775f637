import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocuments } from '../../kube/yaml.ts';
import { validateDocuments, type Finding } from './validation.ts';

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
  const findings = validateDocuments(parseDocuments(await read(file, source), source), namespace);
  if (findings.length === 0) throw new Error(`${source} holds no objects`);
  return findings.map((finding) => ({
    ...finding,
    problems: finding.problems.map((problem) => `${source}: ${finding.object}: ${problem}`),
  }));
}

/** Counts as it reads, since a pipe has no size. */
async function read(file: string, source: string): Promise<string> {
  if (file !== '-' && !existsSync(file)) throw new Error(`${file} does not exist; check the path`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (file === '-'
    ? process.stdin
    : createReadStream(file)) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new Error(`${source} is larger than 16 MiB; split it`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
