// The pieces that the declarations of several commands share.
import { Argument, InvalidArgumentError, Option, type Command } from 'commander';
import { DEFAULT_ADMIN_NAMESPACES } from '../api/names.ts';

/**
 * An action that imports its code only when it runs, because some commands take a second to load.
 * The code is called with the command's arguments, and then with all options, global ones included.
 */
export function lazily<Args extends unknown[]>(
  load: () => Promise<(...args: Args) => Promise<void> | void>,
): (this: Command) => Promise<void> {
  return async function () {
    const run = await load();
    const args = [...(this.processedArgs as unknown[]), this.optsWithGlobals()];
    await run(...(args as Args));
  };
}

export const integerBetween =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };

export const positiveInteger = integerBetween(1, Number.MAX_SAFE_INTEGER);

export const commaSeparated = (text: string): string[] =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);

export const targetArgument = (examples = 'clusterclaim/dev or cluster/edge-1'): Argument =>
  new Argument('<kind/name>', `the object, for example ${examples}`);

export const outputOption = (): Option =>
  new Option('-o, --output <format>', 'the output format')
    .choices(['text', 'json'])
    .default('text');

export const filesOption = (): Option =>
  new Option(
    '-f, --filename <files...>',
    'YAML or JSON files, folders of such files, or - for standard input',
  );

export const adminNamespacesOption = (): Option =>
  new Option(
    '--admin-namespaces <names>',
    'the hub namespaces that may deliver any object to any cluster',
  )
    .argParser(commaSeparated)
    .default(DEFAULT_ADMIN_NAMESPACES);

export const skippedClustersOption = (): Option =>
  new Option(
    '--cluster <names>',
    'the clusters to skip (default: the clusters or the soak that it is waiting for)',
  ).argParser(commaSeparated);
