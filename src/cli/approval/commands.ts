import type { Command } from 'commander';
import { lazily, positiveInteger, targetArgument } from '../declarations.ts';

export function addApprovalCommands(program: Command): void {
  const decisionCommand = (name: string): Command =>
    program
      .command(name)
      .addArgument(targetArgument())
      .option('--reason <text>', "the reason, which the claim's requester can read")
      .option(
        '--generation <number>',
        'fail unless the object is still at this metadata.generation',
        positiveInteger,
      );

  decisionCommand('approve')
    .description(
      'approve a claim, an update claim, a Cluster, or a stage of a rollout or a FleetUpgrade',
    )
    .option('--stage <name>', 'the stage to approve (default: the stage that is waiting)')
    .option(
      '--revision <number>',
      'fail unless the rollout is still at this revision',
      positiveInteger,
    )
    .action(lazily(async () => (await import('./approve.ts')).approve));

  decisionCommand('reject')
    .description('reject a claim, an update claim or a Cluster')
    .action(lazily(async () => (await import('./approve.ts')).reject));
}
