import { Option, type Command } from 'commander';
import { lazily, positiveInteger, targetArgument } from '../declarations.ts';

export function addPeeringCommands(program: Command): void {
  program
    .command('peer')
    .description("give one cluster a credential for another, and slices of the other's resources")
    .argument('<consumer>', 'the Cluster that borrows resources')
    .argument('<provider>', 'the Cluster that lends resources')
    .option('--name <name>', 'the name of a new Peering (default: CONSUMER-to-PROVIDER)')
    .option(
      '--slice <slices...>',
      'the slices to ask for, each as NAME or NAME:cpu=2,memory=4Gi,class=CLASS',
    )
    .addOption(
      new Option('--key-type <type>', "the type of the consumer's key").choices([
        'Ed25519',
        'ECDSA',
        'RSA',
      ]),
    )
    .option(
      '--lifetime <seconds>',
      'how long each certificate is valid (default: a week; Liqo decides this where it is the provider)',
      positiveInteger,
    )
    .option('--api-server <url>', 'the address at which the consumer reaches the provider')
    .option('--ca-file <file>', 'a PEM file with the CA certificate of that address')
    .option('--proxy-url <url>', 'an HTTP CONNECT proxy between the consumer and the provider')
    .option('--no-wait', 'do not wait until the credential works')
    .action(lazily(async () => (await import('./peer.ts')).peer));

  program
    .command('unpeer')
    .description("revoke a consumer's rights, and delete its slices with their workloads")
    .argument('<consumer>', 'the Cluster that borrows resources, or the name of the Peering')
    .argument('[provider]', 'the Cluster that lends resources')
    .option('--force', 'do not wait for a cluster that cannot be reached')
    .option('--no-wait', 'do not wait until the Peering is gone')
    .action(lazily(async () => (await import('./peer.ts')).unpeer));

  program
    .command('renew')
    .description("renew a Peering's certificates now, unless its provider runs Liqo")
    .addArgument(targetArgument('peering/east-to-west'))
    .action(lazily(async () => (await import('./renew.ts')).renew));
}
