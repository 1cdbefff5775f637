// Finds and merges the kubeconfig files of whoever runs Slipway, by kubectl's rules.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { asRecord, recordsIn } from '../common/json.ts';
import { parseDocuments, YAML_FILE } from './yaml.ts';

/** A cluster, a context or a user, as it is written. Only the entries in use need to be valid. */
export interface KubeconfigEntry {
  name: unknown;
  fields: Record<string, unknown>;
  /** The paths in `fields` are relative to this file. */
  file: string;
}

/** If several entries have one name, the first counts. */
export interface Kubeconfig {
  currentContext?: string;
  contexts: KubeconfigEntry[];
  clusters: KubeconfigEntry[];
  users: KubeconfigEntry[];
  isInCluster?: boolean;
}

const SERVICE_ACCOUNT_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Reads `explicit`, or else the files in KUBECONFIG, or else `~/.kube/config`, or else the pod's service account. */
export function findKubeconfig(explicit: string | undefined): Kubeconfig {
  const candidates = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(
    delimiter,
  );
  const files = explicit ? [explicit] : candidates.filter((file) => existsSync(file));
  if (files.length > 0) return merged(files.map(readKubeconfig));
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (host) return kubeconfigOfPod(host, port);
  throw new Error(
    `there is no kubeconfig at ${candidates.join(' or ')}; pass --kubeconfig or set KUBECONFIG`,
  );
}

function readKubeconfig(file: string): Kubeconfig {
  if (!existsSync(file)) throw new Error(`kubeconfig ${file} does not exist; check the path`);
  const [first] = parseDocuments(readFileSync(file, 'utf8'), `kubeconfig ${file}`, YAML_FILE);
  const document = asRecord(first);
  const entriesOf = (kind: string): KubeconfigEntry[] =>
    recordsIn(document[`${kind}s`]).map((entry) => ({
      name: entry.name,
      fields: asRecord(entry[kind]),
      file,
    }));
  const current = document['current-context'];
  return {
    currentContext: typeof current === 'string' ? current : undefined,
    contexts: entriesOf('context'),
    clusters: entriesOf('cluster'),
    users: entriesOf('user'),
  };
}

const merged = (parts: Kubeconfig[]): Kubeconfig => ({
  currentContext: parts.find((part) => part.currentContext)?.currentContext,
  contexts: parts.flatMap((part) => part.contexts),
  clusters: parts.flatMap((part) => part.clusters),
  users: parts.flatMap((part) => part.users),
});

/** The kubeconfig that describes a pod's own cluster, with the service account that is mounted in `folder`. */
export function kubeconfigOfPod(
  host: string,
  port: string,
  folder = SERVICE_ACCOUNT_FOLDER,
): Kubeconfig {
  const name = 'in-cluster';
  const asOnlyEntry = (fields: KubeconfigEntry['fields']): KubeconfigEntry[] => [
    { name, fields, file: join(folder, 'token') },
  ];
  const namespaceFile = join(folder, 'namespace');
  const namespace = existsSync(namespaceFile) ? readFileSync(namespaceFile, 'utf8') : undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    currentContext: name,
    contexts: asOnlyEntry({ cluster: name, user: name, namespace }),
    clusters: asOnlyEntry({ server, 'certificate-authority': 'ca.crt' }),
    users: asOnlyEntry({ tokenFile: 'token' }),
    isInCluster: true,
  };
}
