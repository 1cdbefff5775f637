import type { Command } from 'commander';
import { lazily, outputOption, positiveInteger, targetArgument } from '../declarations.ts';

export function addBackupCommands(program: Command): void {
  program
    .command('backup')
    .description('take a backup of a cluster now, and print the id of its snapshot')
    .addArgument(targetArgument('provisionedcluster/dev'))
    .option('--timeout <seconds>', 'how long to wait for the backup', positiveInteger, 1800)
    .action(lazily(async () => (await import('./backup.ts')).backUp));
  program
    .command('backups')
    .description("list a cluster's snapshots, newest first")
    .addArgument(targetArgument('provisionedcluster/dev'))
    .addOption(outputOption())
    .action(lazily(async () => (await import('./list.ts')).listBackups));

  const key = program
    .command('backup-key')
    .description("copy the key without which an account's backups cannot be read");
  const keyCommand = (name: string): Command =>
    key.command(name).argument('<account>', 'the name of the CloudAccount');
  keyCommand('export')
    .description('save the key, so that the backups outlive the hub')
    .requiredOption('--to <file>', 'the file to write, which must not exist yet')
    .action(lazily(async () => (await import('./keys.ts')).exportKey));
  keyCommand('import')
    .description('give an exported key to the hub; no key is replaced')
    .requiredOption('--from <file>', 'the file that "slipway backup-key export" wrote')
    .action(lazily(async () => (await import('./keys.ts')).importKey));

  program
    .command('decrypt-snapshot')
    .description("get etcd's snapshot and the cluster's keys from a backup, without a hub")
    .argument('<record>', "the snapshot's ID.json, with ID.db.gz.enc in the same folder")
    .requiredOption('--key <file>', 'the file that "slipway backup-key export" wrote')
    .requiredOption('--to <folder>', 'the folder to create')
    .action(lazily(async () => (await import('./decrypt.ts')).decryptSnapshot));
}
