import type { Command } from 'commander';
import { lazily, outputOption } from '../declarations.ts';

export function addDoctorCommands(program: Command): void {
  program
    .command('doctor')
    .description(
      'check the hub, Temporal, each Repository and each CloudAccount, and explain how to fix each problem',
    )
    .addOption(outputOption())
    .action(lazily(async () => (await import('./doctor.ts')).doctor));
}
