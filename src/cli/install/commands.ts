import { Option, type Command } from 'commander';
import { lazily } from '../declarations.ts';

export function addInstallCommands(program: Command): void {
  program
    .command('crds')
    .description("print Slipway's CRDs")
    .action(lazily(async () => (await import('./crds.ts')).printCrds));

  program
    .command('install')
    .description('install or update the CRDs, roles and admission policies on the hub')
    .option(
      '--cluster-api',
      "also let Slipway read Secrets in every namespace, which it needs as Cluster API's Harvester provider",
    )
    .option(
      '--autoscaling',
      'also let Slipway run cluster-autoscaler on the hub, in a namespace for each cluster that has an autoscaled pool',
    )
    .addOption(
      new Option(
        '--autoscaler-repository <name>',
        "the repository of cluster-autoscaler's image, such as a mirror; implies --autoscaling",
      ).implies({ autoscaling: true }),
    )
    .addOption(
      new Option(
        '--autoscaler-tags <tags>',
        'tags of that image to use for their minor versions, separated by commas; implies --autoscaling',
      ).implies({ autoscaling: true }),
    )
    .option(
      '--overwrite-foreign-crds',
      'replace CRDs of the same name that another product installed',
    )
    .action(lazily(async () => (await import('./install.ts')).installOnHub));

  program
    .command('uninstall')
    .description(
      "remove Slipway's roles, policies and finalizers; clusters and workloads keep running",
    )
    .option('--delete-crds', 'also delete the CRDs, and with them all their objects')
    .option('--force', 'uninstall even while a cluster is being built, changed or deleted')
    .action(lazily(async () => (await import('./uninstall.ts')).uninstall));
}
