import type { Command } from 'commander';
import { lazily, outputOption, positiveInteger, targetArgument } from '../declarations.ts';

export function addApprovalCommands(program: Command): void {
  program
    .command('approvals')
    .description('list what waits for an approver')
    .option('--all', 'also list the stages that will wait later, and what has been decided')
    .option('-A, --all-namespaces', 'list every namespace (this is the default without -n)')
    .option('-w, --watch', 'keep running, and show each change')
    .addOption(outputOption())
    .action(lazily(async () => (await import('./list.ts')).list));

  const decisionCommand = (name: string): Command =>
    program
      .command(name)
      .addArgument(targetArgument('clusterclaim/dev, distribution/shop or approval/NAME'))
      .option('--reason <text>', 'the reason, which is kept with the decision')
      .option('--dry-run', 'show the change, and decide nothing')
      .option('--stage <name>', 'the stage to decide on (default: the stage that is waiting)')
      .option(
        '--revision <number>',
        'fail unless the rollout is still at this revision',
        positiveInteger,
      )
      .option(
        '--generation <number>',
        'fail unless the object is still at this metadata.generation',
        positiveInteger,
      );

  decisionCommand('approve')
    .description('show a change that waits, and approve it')
    .action(lazily(async () => (await import('./approve.ts')).approve));

  decisionCommand('reject')
    .description('show a change that waits, and reject it')
    .action(lazily(async () => (await import('./approve.ts')).reject));
}
