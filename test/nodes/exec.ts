import { run } from '../support/programs.ts';

/** Runs a program that must succeed, and returns what it printed. */
export async function exec(command, args, options) {
  const { status, stdout, stderr } = await run(command, args, options);
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed (${status}): ${stderr}`);
  return stdout;
}
