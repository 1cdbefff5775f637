import type { Command } from 'commander';
import { lazily, outputOption, targetArgument } from '../declarations.ts';

export function addStatusCommands(program: Command): void {
  program
    .command('status')
    .description('show the fleet, or the steps and the last error of one object')
    .addArgument(targetArgument().argOptional())
    .option('-A, --all-namespaces', 'list every namespace (this is the default without -n)')
    .option('-w, --watch', 'keep running, and show each change')
    .addOption(outputOption())
    .action(lazily(async () => (await import('./status.ts')).status));
}
