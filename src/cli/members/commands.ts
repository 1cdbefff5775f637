import { Option, type Command } from 'commander';
import { commaSeparated, lazily } from '../declarations.ts';

export function addMemberCommands(program: Command): void {
  program
    .command('join')
    .description('register an existing cluster as a member')
    .argument('<name>', 'the name of the new Cluster')
    .requiredOption(
      '--from <kubeconfig>',
      "an administrator's kubeconfig for the cluster; Slipway does not store it",
    )
    .requiredOption('--region <region>', 'the region that the cluster is in')
    .option('--from-context <name>', 'the context to use in the --from kubeconfig')
    .option(
      '--server <url>',
      "the address at which the hub reaches the cluster's API server (default: the one in --from)",
    )
    .option('--certificate-authority <file>', "a PEM file with the CA of the server's certificate")
    .addOption(
      new Option('--cloud-area <area>', 'the kind of cloud that the cluster is in').choices([
        'public',
        'private',
      ]),
    )
    .option(
      '--allow-namespaces <names>',
      'the hub namespaces that may deliver to the cluster, or * for all',
      commaSeparated,
    )
    .option('--approve', 'also approve the Cluster')
    .action(lazily(async () => (await import('./join.ts')).join));
}
