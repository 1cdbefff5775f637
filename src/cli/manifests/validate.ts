import { messageOf } from '../../common/failures.ts';
import { complain, say } from '../terminal/output.ts';
import { checkFile, filesAt } from './files.ts';

export async function validate({ filename }: { filename: string[] }): Promise<void> {
  for (const file of filename.flatMap(filesAt)) {
    const problems = await check(file).catch((error: unknown) => [messageOf(error)]);
    for (const problem of problems) complain(problem);
    if (problems.length > 0) process.exitCode = 1;
  }
}

/** Prints what is fine, and returns what is not. */
async function check(file: string): Promise<string[]> {
  const findings = await checkFile(file);
  for (const { object, verdict } of findings) {
    if (verdict === 'valid') say(`${object} is valid`);
    if (verdict === 'skipped') say(`${object} was skipped: it is not one of Slipway's kinds`);
  }
  return findings.flatMap(({ problems }) => problems);
}
