import { InvalidArgumentError, Option, type Command } from 'commander';
import { commaSeparated, filesOption, lazily } from '../declarations.ts';

function clusterNames(text: string, earlier: string[] = []): string[] {
  const names = commaSeparated(text);
  if (names.length === 0) throw new InvalidArgumentError('It must name a cluster.');
  return [...new Set([...earlier, ...names])];
}

function labels(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const found = { ...earlier };
  for (const pair of text.split(',')) {
    const [, key, value] = /^([\w./-]+)==?([\w.-]*)$/.exec(pair.trim()) ?? [];
    if (key === undefined || value === undefined || Object.hasOwn(found, key)) {
      throw new InvalidArgumentError('It must be KEY=VALUE pairs, with each key once.');
    }
    found[key] = value;
  }
  return found;
}

export function addManifestCommands(program: Command): void {
  program
    .command('validate')
    .description('check manifests without a hub')
    .addOption(filesOption().makeOptionMandatory())
    .action(lazily(async () => (await import('./validate.ts')).validate));
  program
    .command('wrap')
    .description('print a Distribution that delivers the given manifests')
    .argument('<name>', 'the name of the Distribution')
    .addOption(filesOption().makeOptionMandatory())
    .option('-R, --recursive', 'also read the folders inside a folder')
    .option(
      '--cluster <names>',
      'the clusters to deliver to (default: all that are open to the namespace)',
      clusterNames,
    )
    .addOption(
      new Option('-l, --selector <labels>', 'deliver to the clusters with these labels: env=prod')
        .argParser(labels)
        .conflicts('cluster'),
    )
    .option(
      '--target-namespace <name>',
      "the namespace, in the members, of the objects that name none (default: the Distribution's)",
    )
    .option('--adopt-existing', 'take over the objects that the members already have')
    .option('--literal', 'deliver "${slipway." as it is written, and not as a variable')
    .action(lazily(async () => (await import('./wrap.ts')).wrap));
}
