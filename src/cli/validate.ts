import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { validateDocuments } from '../api/validate.ts';
import { messageOf } from '../domain/failures.ts';
import { parseDocuments } from '../kube/yaml.ts';
import { complain, say } from './output.ts';

/** The hub takes at most 3 MB an object, and no sensible file has many of that size. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;

export async function validate({ filename }: { filename: string[] }): Promise<void> {
  for (const file of filename.flatMap(expand)) {
    const problems = await check(file).catch((error: unknown) => [messageOf(error)]);
    for (const problem of problems) complain(problem);
    if (problems.length > 0) process.exitCode = 1;
  }
}

function expand(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const files = readdirSync(path).filter((name) => /\.(ya?ml|json)$/.test(name));
  if (files.length === 0) throw new Error(`${path} has no .yaml, .yml or .json file`);
  return files.sort().map((name) => join(path, name));
}

/** Prints what is fine, and returns what is not. */
async function check(file: string): Promise<string[]> {
  const source = file === '-' ? 'standard input' : file;
  const findings = validateDocuments(parseDocuments(await read(file), source));
  if (findings.length === 0) return [`${source} holds no objects`];
  for (const { object, verdict } of findings) {
    if (verdict === 'valid') say(`${object} is valid`);
    if (verdict === 'skipped') say(`${object} was skipped: it is not one of Slipway's kinds`);
  }
  return findings.flatMap(({ object, problems }) =>
    problems.map((problem) => `${source}: ${object}: ${problem}`),
  );
}

async function read(file: string): Promise<string> {
  if (file === '-') return readAll(process.stdin);
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size === undefined) throw new Error(`${file} does not exist; check the path`);
  if (size > MAX_FILE_BYTES) throw new Error(`${file} is larger than 16 MiB; split it`);
  return readFileSync(file, 'utf8');
}
