import type { Command } from 'commander';
import { lazily } from '../declarations.ts';

export function addDemoCommands(program: Command): void {
  program
    .command('demo')
    .description(
      'start a sandbox, build a cluster from a claim, roll out two releases, and peer two clusters',
    )
    .option('--exit', 'stop the sandbox when the demo ends, even on a terminal')
    .action(lazily(async () => (await import('./demo.ts')).demo));
}
