import type { Command } from 'commander';
import { lazily, targetArgument } from '../declarations.ts';

export function addControlCommands(program: Command): void {
  program
    .command('retry')
    .description("run an object's workflow again, for example after it has stalled")
    .addArgument(targetArgument())
    .action(lazily(async () => (await import('./controls.ts')).retry));
  program
    .command('pause')
    .description('stop all work on an object, even its deletion')
    .addArgument(targetArgument())
    .action(lazily(async () => (await import('./controls.ts')).pause));
  program
    .command('resume')
    .description('continue the work on a paused object')
    .addArgument(targetArgument())
    .action(lazily(async () => (await import('./controls.ts')).resume));
}
