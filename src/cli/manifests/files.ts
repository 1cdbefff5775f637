import { createReadStream, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocuments, YAML_FILE } from '../../kube/yaml.ts';
import { validateDocuments, withHealthChecksParsed, type ValidationResult } from './validation.ts';

/** The hub accepts at most 3 MB for an object, and no sensible file holds many of that size. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** The manifest files in a folder, or the path itself if it is not a folder. */
export function listFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const files = readdirSync(path).filter((name) => /\.(ya?ml|json)$/.test(name));
  if (files.length === 0) throw new Error(`${path} has no .yaml, .yml or .json file`);
  return files.sort().map((name) => join(path, name));
}

/** Validates the objects in a file, or on standard input for `-`. Each problem names the file and the object. */
export async function validateFile(file: string, namespace?: string): Promise<ValidationResult[]> {
  const source = file === '-' ? 'standard input' : file;
  const documents = parseDocuments(await readText(file, source), source, YAML_FILE);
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
  const files = paths.flatMap(listFiles);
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
  return Buffer.concat(chunks).toString();
}
