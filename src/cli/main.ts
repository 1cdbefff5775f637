import { messageOf } from '../common/failures.ts';
import { program } from './program.ts';
import { complain } from './terminal/output.ts';

try {
  await program.parseAsync();
} catch (error) {
  const isAboutHub = error instanceof Error && error.name === 'UnreachableError';
  complain(
    `slipway: ${messageOf(error)}${isAboutHub ? '; check that the hub is up, and --kubeconfig or KUBECONFIG' : ''}`,
  );
  process.exitCode ??= 1;
}
