import { messageOf } from '../common/failures.ts';
import { program } from './program.ts';
import { printError } from './terminal/output.ts';

try {
  await program.parseAsync();
} catch (error) {
  // Compared by name, because importing the class would load zod before every command.
  const isUnreachable = error instanceof Error && error.name === 'UnreachableError';
  const hint = isUnreachable
    ? '; check that the hub is running, and that --kubeconfig or KUBECONFIG points to it'
    : '';
  printError(`slipway: ${messageOf(error)}${hint}`);
  process.exitCode ??= 1;
}
