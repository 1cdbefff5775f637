import { messageOf } from '../domain/failures.ts';
import { complain } from './output.ts';
import { program } from './program.ts';

try {
  await program.parseAsync();
} catch (error) {
  const isAboutHub = error instanceof Error && error.name === 'UnreachableError';
  complain(
    `slipway: ${messageOf(error)}${isAboutHub ? '; check that the hub is up, and --kubeconfig or KUBECONFIG' : ''}`,
  );
  process.exitCode ??= 1;
}
