import type { Command } from 'commander';
import {
  filesOption,
  lazily,
  outputOption,
  skippedClustersOption,
  targetArgument,
} from '../declarations.ts';

export function addClusterCommands(program: Command): void {
  addUpgradeCommands(program.command('upgrade').description('plan or control a FleetUpgrade'));
  program
    .command('kubeconfig')
    .description("print the owner's kubeconfig for a cluster that Slipway built")
    .addArgument(targetArgument('clusterclaim/dev'))
    .action(lazily(async () => (await import('./kubeconfig.ts')).printKubeconfig));
  program
    .command('rotate')
    .description('replace a credential, and revoke the old one')
    .argument(
      '<kind/name>',
      "clusterclaim/NAME for the owner's kubeconfig, or cluster/NAME for the hub's credential",
    )
    .action(lazily(async () => (await import('./rotate.ts')).rotate));
  program
    .command('snapshot')
    .description("save the etcd snapshot that was taken before a cluster's last upgrade")
    .addArgument(targetArgument('provisionedcluster/dev'))
    .requiredOption('--to <file>', 'the file to write, which must not exist yet')
    .option('--snapshot <id>', 'save this backup from the bucket instead')
    .action(lazily(async () => (await import('./snapshot.ts')).saveSnapshot));
  program
    .command('restore')
    .description('ask to restore a cluster from a snapshot of its etcd; an approver must agree')
    .addArgument(targetArgument('provisionedcluster/dev'))
    .option('--snapshot <id>', 'the snapshot, from "slipway backups" (default: the latest)')
    .option('--cancel', 'withdraw a request that has not begun')
    .action(lazily(async () => (await import('./restore.ts')).restore));
  program
    .command('console-output')
    .description("print the console output of a cluster's last failed machine")
    .addArgument(targetArgument('provisionedcluster/dev'))
    .action(lazily(async () => (await import('./console-output.ts')).printConsoleOutput));

  const removalCommand = (name: string): Command =>
    program
      .command(name)
      .argument('<kind/name>', 'the ProvisionedCluster, or its ClusterClaim')
      .option('-y, --yes', 'do not ask for confirmation on a terminal');
  removalCommand('delete')
    .description('destroy a cluster that Slipway built, with all its machines')
    .option('--wait', 'wait until the cluster is gone')
    .action(lazily(async () => (await import('./delete.ts')).deleteCluster));
  removalCommand('detach')
    .description('stop managing a cluster that Slipway built, and leave it running')
    .action(lazily(async () => (await import('./delete.ts')).detachCluster));
}

function addUpgradeCommands(upgrade: Command): void {
  upgrade
    .command('plan')
    .description('show what an upgrade would do, without changing anything')
    .argument('[name]', 'the name of a FleetUpgrade, or provisionedcluster/NAME')
    .addOption(filesOption())
    .option('--to <version>', 'the Kubernetes version to plan for (default: spec.version)')
    .addOption(outputOption())
    .action(lazily(async () => (await import('./upgrade-plan.ts')).plan));

  const command = (name: string): Command =>
    upgrade.command(name).argument('<name>', 'the name of the FleetUpgrade');
  command('pause')
    .description('start no more clusters; clusters that are already upgrading continue')
    .action(lazily(async () => (await import('./upgrade-controls.ts')).pause));
  command('resume')
    .description('continue after a pause')
    .action(lazily(async () => (await import('./upgrade-controls.ts')).resume));
  command('skip')
    .description('continue without the clusters or the soak that the upgrade is waiting for')
    .addOption(skippedClustersOption())
    .action(lazily(async () => (await import('./upgrade-controls.ts')).skip));
}
