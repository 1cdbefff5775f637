import { Argument, Option, type Command } from 'commander';
import { commaSeparated, integerBetween, lazily } from '../declarations.ts';

const folderOption = (): Option =>
  new Option('--dir <folder>', "the sandbox's folder").default('.slipway');

export function addSandboxCommands(program: Command): void {
  const sandbox = program.command('sandbox').description('run the whole system on this machine');
  sandbox
    .command('up')
    .description('start a hub, members, Temporal, simulated clouds and Slipway')
    .addOption(folderOption())
    .option('--members <count>', 'the number of member clusters', integerBetween(0, 20), 2)
    .option(
      '--clouds <names>',
      'the platforms to simulate: any of aws,vsphere,harvester, or none',
      commaSeparated,
      ['aws'],
    )
    .option('--backups', 'back up the clusters of every account to a simulated bucket')
    .action(lazily(async () => (await import('./sandbox.ts')).up));
  sandbox
    .command('restart')
    .description('kill a process of the sandbox with SIGKILL, and start it again')
    .addArgument(
      new Argument('<process>', 'the process to restart').choices([
        'worker',
        'watcher',
        'temporal',
      ]),
    )
    .addOption(folderOption())
    .action(lazily(async () => (await import('./sandbox.ts')).restart));
  sandbox
    .command('down')
    .description('stop the sandbox and delete its data, but keep its logs')
    .addOption(folderOption())
    .action(lazily(async () => (await import('./sandbox.ts')).down));
}
