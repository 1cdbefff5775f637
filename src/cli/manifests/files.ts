import { isUtf8 } from 'node:buffer';
import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocuments, YAML_FILE } from '../../kube/yaml.ts';
import { validateDocuments, withHealthChecksParsed, type ValidationResult } from './validation.ts';

/** The hub accepts at most 3 MB for an object, and no sensible file holds many of that size. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** The manifest files in a folder, or the path itself if it is not a folder. */
export function listFiles(path: string, { recursive = false } = {}): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive, encoding: 'utf8' });
  const files = names.filter((name) => /\.(ya?ml|json)$/.test(name));
  if (files.length === 0) throw new Error(`${path} has no .yaml, .yml or .json file`);
  return files.sort().map((name) => join(path, name));
}

/** The documents in a file, or on standard input for `-`. `source` names the file in messages. */
export async function readDocuments(
  file: string,
): Promise<{ source: string; documents: unknown[] }> {
  const source = file === '-' ? 'standard input' : file;
  return { source, documents: parseDocuments(await readText(file, source), source, YAML_FILE) };
}

/** Validates the objects in a file, or on standard input for `-`. Each problem names the file and the object. */
export async function validateFile(file: string, namespace?: string): Promise<ValidationResult[]> {
  const { source, documents } = await readDocuments(file);
  const results = await Promise.all(
    validateDocuments(documents, namespace).map(withHealthChecksParsed),
  );
  if (results.length === 0) throw new Error(`${source} holds no objects`);
  return results.map((result) => ({
    ...result,
    problems: result.problems.map((problem) => `${source}: ${result.label}: ${problem}`),
  }));
}

/** Validates every object in the files and folders that were given with `-f`. */
export async function validatePaths(
  paths: string[],
  namespace: string,
): Promise<ValidationResult[]> {
  const files = paths.flatMap((path) => listFiles(path));
  return (await Promise.all(files.map((file) => validateFile(file, namespace)))).flat();
}

/** Counts the bytes as it reads, because a pipe has no size to check first. */
async function readText(file: string, source: string): Promise<string> {
  if (file !== '-' && !existsSync(file)) throw new Error(`${file} does not exist; check the path`);
  const stream: AsyncIterable<Buffer> = file === '-' ? process.stdin : createReadStream(file);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new Error(`${source} is larger than 16 MiB; split it`);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes)) throw new Error(`${source} is not encoded in UTF-8; save it as UTF-8`);
  return bytes.toString();
}
