import { consoleOutputIn, consoleOutputKeyOf } from '../../clusters/provisioned/console-output.ts';
import { secrets } from '../../kube/builtin.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { formatTime, print, printError } from '../terminal/output.ts';
import { describeCluster, fetchCluster } from './target.ts';

export async function printConsoleOutput(text: string, options: HubOptions): Promise<void> {
  const connection = openHub(options);
  const cluster = await fetchCluster(connection, text, 'no machine was launched for it');
  const kept = consoleOutputIn(await connection.hub.get(secrets, consoleOutputKeyOf(cluster)));
  if (!kept) {
    throw new Error(
      `${describeCluster(cluster)} has no console output; Slipway saves it when a machine fails, if the platform provides it`,
    );
  }
  printError(`The console of machine ${kept.machine}, saved at ${formatTime(kept.time)}:`);
  print(kept.output.trimEnd());
}
