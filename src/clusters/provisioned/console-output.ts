// The console output of a cluster's last failed machine. It is kept in a Secret beside the cluster's
// keys, because the account's own commands may print anything.
import { stripVTControlCharacters } from 'node:util';
import { clusterSecretName, markOf, SYSTEM_NAMESPACE } from '../../api/names.ts';
import type { ProvisionedCluster } from '../../api/provisioned-cluster.ts';
import { secretData, secretText, type Secret } from '../../kube/builtin.ts';
import type { ObjectKey } from '../../kube/objects.ts';

export interface ConsoleOutput {
  machine: string;
  time: string;
  output: string;
}

const MAX_CHARACTERS = 64 * 1024;
/** The platform may have cut the output in the middle of a key, at either end. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)/g;
const END_OF_PRIVATE_KEY = /^[^]*-----END [A-Z ]*PRIVATE KEY-----/;
const BOOTSTRAP_TOKEN = /\b([a-z0-9]{6})\.[a-z0-9]{16}\b/g;

export const consoleOutputKeyOf = ({ spec }: ProvisionedCluster): ObjectKey => ({
  namespace: SYSTEM_NAMESPACE,
  name: clusterSecretName(spec, 'console'),
});

export const consoleOutputSecretOf = (
  cluster: ProvisionedCluster,
  { machine, time, output }: ConsoleOutput,
): Secret => ({
  metadata: { ...consoleOutputKeyOf(cluster), labels: markOf(cluster.spec) },
  data: secretData({ machine, time, output: masked(output).slice(-MAX_CHARACTERS) }),
});

export function consoleOutputIn(secret: Secret | undefined): ConsoleOutput | undefined {
  const [machine, time, output] = ['machine', 'time', 'output'].map((key) =>
    secretText(secret, key),
  );
  return machine && time && output ? { machine, time, output } : undefined;
}

/** People paste such output into tickets, so what could open the cluster is taken out. */
const masked = (output: string): string =>
  stripVTControlCharacters(output)
    .replaceAll('\r', '')
    .replaceAll(PRIVATE_KEY, '[a private key]')
    .replace(END_OF_PRIVATE_KEY, '[a private key]')
    .replaceAll(BOOTSTRAP_TOKEN, '$1.***');
