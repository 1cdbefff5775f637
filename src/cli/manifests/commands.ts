import type { Command } from 'commander';
import { filesOption, lazily } from '../declarations.ts';

export function addManifestCommands(program: Command): void {
  program
    .command('validate')
    .description('check manifests without a hub')
    .addOption(filesOption().makeOptionMandatory())
    .action(lazily(async () => (await import('./validate.ts')).validate));
}
