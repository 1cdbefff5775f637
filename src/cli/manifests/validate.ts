import { messageOf } from '../../common/failures.ts';
import { print, printError } from '../terminal/output.ts';
import { listFiles, validateFile } from './files.ts';
import { needsServerSideApply } from './sizes.ts';

const USE_SERVER_SIDE =
  ', but too large for a plain "kubectl apply", which copies it into an annotation; add --server-side';

export async function validate({ filename }: { filename: string[] }): Promise<void> {
  for (const file of filename.flatMap((path) => listFiles(path))) {
    const problems = await checkFile(file).catch((error: unknown) => [messageOf(error)]);
    for (const problem of problems) printError(problem);
    if (problems.length > 0) process.exitCode = 1;
  }
}

/** Prints the objects that are valid or skipped, and returns the problems of the others. */
async function checkFile(file: string): Promise<string[]> {
  const results = await validateFile(file);
  for (const { label, outcome, object } of results) {
    if (object) print(`${label} is valid${needsServerSideApply(object) ? USE_SERVER_SIDE : ''}`);
    if (outcome === 'skipped') print(`${label} was skipped: it is not one of Slipway's kinds`);
  }
  return results.flatMap(({ problems }) => problems);
}
