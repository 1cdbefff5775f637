import type { Command } from 'commander';
import {
  adminNamespacesOption,
  filesOption,
  lazily,
  outputOption,
  positiveInteger,
  skippedClustersOption,
  targetArgument,
} from '../declarations.ts';

export function addDeliveryCommands(program: Command): void {
  addRolloutCommands(
    program
      .command('rollout')
      .description('watch or control the rollout of a Distribution or an Application'),
  );
  program
    .command('diff')
    .description(
      'show what a Distribution or an Application would change on each cluster, without changing anything',
    )
    .addOption(filesOption().makeOptionMandatory())
    .addOption(adminNamespacesOption())
    .action(lazily(async () => (await import('./diff.ts')).diff));
  program
    .command('render')
    .description('print the objects that a Distribution or an Application would give one cluster')
    .addOption(filesOption().makeOptionMandatory())
    .requiredOption('--cluster <name>', 'the cluster to render for')
    .option('--show-secrets', "print the values of Secrets, and a chart's copies of them")
    .addOption(adminNamespacesOption())
    .action(lazily(async () => (await import('./render.ts')).render));
  program
    .command('rebalance')
    .description("choose an Application's clusters again, as if it were new")
    .addArgument(targetArgument('app/api'))
    .action(lazily(async () => (await import('./rebalance.ts')).rebalance));
}

function addRolloutCommands(rollout: Command): void {
  const command = (name: string): Command =>
    rollout.command(name).addArgument(targetArgument('distribution/shop or app/api'));

  command('status')
    .description("show the rollout's stages and clusters")
    .option('-w, --watch', 'show each change until the rollout ends, and exit with 1 if it failed')
    .addOption(outputOption())
    .action(lazily(async () => (await import('./rollout-status.ts')).status));
  command('history')
    .description('list the revisions and their outcomes')
    .addOption(outputOption())
    .action(lazily(async () => (await import('./rollout-status.ts')).history));
  command('pause')
    .description('stop the rollout from updating more clusters')
    .action(lazily(async () => (await import('./rollout-controls.ts')).pause));
  command('resume')
    .description('continue after a pause, or after a failure that was not rolled back')
    .action(lazily(async () => (await import('./rollout-controls.ts')).resume));
  command('undo')
    .description('return every cluster to an earlier good revision')
    .option(
      '--to-revision <number>',
      'the revision to return to (default: the latest good revision)',
      positiveInteger,
    )
    .action(lazily(async () => (await import('./rollout-controls.ts')).undo));
  command('skip')
    .description('continue this revision without the clusters or the soak that it is waiting for')
    .addOption(skippedClustersOption())
    .action(lazily(async () => (await import('./rollout-controls.ts')).skip));
}
