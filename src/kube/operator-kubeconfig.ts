import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { asRecord, valueAt } from '../common/json.ts';
import {
  impersonationOf,
  parseKubeconfigUser,
  type ImpersonationFlags,
  type KubeconfigUser,
} from './kubeconfig-user.ts';
import { proxyFromEnvironment } from './proxy-variables.ts';
import type { Credentials, Endpoint } from './transport.ts';
import { parseDocuments, YAML_FILE } from './yaml.ts';

export interface KubeconfigChoice extends ImpersonationFlags {
  kubeconfig?: string;
  context?: string;
}

interface LoadedKubeconfig {
  config: KubeConfig;
  /** The users as they are written, since `config` keeps only some of their fields. */
  users: { name: unknown; fields: object; file: string }[];
  isInCluster?: boolean;
}

const CREDENTIALS_FRESH_MS = 10_000;

/**
 * The kubeconfig of whoever runs Slipway, found as kubectl finds it. It is trusted: it may run
 * exec plugins and name files.
 */
export function loadOperatorKubeconfig(choice: KubeconfigChoice): {
  endpoint: Endpoint;
  namespace: string;
  /** The kubeconfig's own `proxy-url`. The endpoint's proxy may come from this machine's environment. */
  ownProxyURL?: string;
} {
  const loaded = load(choice.kubeconfig);
  const { config, isInCluster } = loaded;
  if (choice.context) config.setCurrentContext(choice.context);
  const context = config.getContextObject(config.currentContext);
  const cluster = config.getCurrentCluster();
  if (!context || !cluster) {
    const names = config.contexts.map(({ name }) => name).join(', ');
    const source = choice.kubeconfig ?? process.env.KUBECONFIG ?? 'the kubeconfig';
    const problem = config.currentContext
      ? `has no usable context "${config.currentContext}"`
      : 'has no current context';
    throw new Error(
      names
        ? `${source} ${problem}; its contexts are ${names}`
        : `${source} has no contexts; is it a kubeconfig?`,
    );
  }
  const ca = cluster.caData
    ? Buffer.from(cluster.caData, 'base64')
    : cluster.caFile && readFileSync(cluster.caFile);
  const user = userNamed(context.user, loaded);
  const ownProxyURL = cluster.proxyUrl || undefined;
  return {
    namespace: context.namespace ?? 'default',
    ownProxyURL,
    endpoint: {
      server: cluster.server,
      ca: ca?.toString(),
      serverName: cluster.tlsServerName,
      // A pod's proxy is for the way out of the cluster, and cannot reach the address of a Service.
      proxyURL: ownProxyURL ?? (isInCluster ? undefined : proxyFromEnvironment(cluster.server)),
      impersonate: impersonationOf(user, choice),
      insecureSkipVerify: cluster.skipTLSVerify,
      credentials: refreshing(() => credentialsOf(config, user)),
    },
  };
}

function load(explicit: string | undefined): LoadedKubeconfig {
  const config = new KubeConfig();
  const candidates = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(
    delimiter,
  );
  const files = explicit ? [explicit] : candidates.filter((file) => existsSync(file));
  if (files.length > 0) {
    // Lookups take the first entry of a name, which is kubectl's rule for several files.
    const loaded = files.map(loadFile);
    const parts = loaded.map((part) => part.config);
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.find((part) => part.currentContext)?.currentContext ?? '',
    });
    return { config, users: loaded.flatMap((part) => part.users) };
  }
  if (!process.env.KUBERNETES_SERVICE_HOST) {
    throw new Error(
      `there is no kubeconfig at ${candidates.join(' or ')}; pass --kubeconfig or set KUBECONFIG`,
    );
  }
  config.loadFromCluster();
  return { config, users: [], isInCluster: true };
}

function loadFile(file: string): LoadedKubeconfig {
  if (!existsSync(file)) throw new Error(`kubeconfig ${file} does not exist; check the path`);
  const [document = {}] = parseDocuments(
    readFileSync(file, 'utf8'),
    `kubeconfig ${file}`,
    YAML_FILE,
  );
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(document), { onInvalidEntry: 'filter' });
  config.makePathsAbsolute(dirname(file));
  const entries = valueAt(document, 'users');
  const users = (Array.isArray(entries) ? entries : []).map((entry: unknown) => ({
    name: valueAt(entry, 'name'),
    fields: asRecord(valueAt(entry, 'user')),
    file,
  }));
  return { config, users };
}

function userNamed(name: string, { users }: LoadedKubeconfig): KubeconfigUser {
  const entry = users.find((each) => each.name === name);
  if (!entry) return {};
  const user = parseKubeconfigUser(entry.fields, `user "${name}" of kubeconfig ${entry.file}`);
  return { ...user, tokenFile: user.tokenFile && resolve(dirname(entry.file), user.tokenFile) };
}

async function credentialsOf(
  config: KubeConfig,
  { tokenFile }: KubeconfigUser,
): Promise<Credentials> {
  const options: Omit<RequestOptions, 'cert' | 'key' | 'headers'> & {
    cert?: Buffer | string;
    key?: Buffer | string;
    headers?: { Authorization?: string };
  } = {};
  await config.applyToHTTPSOptions(options);
  const token = tokenFile
    ? readFileSync(tokenFile, 'utf8')
    : options.headers?.Authorization?.replace(/^Bearer /, '');
  return {
    cert: options.cert?.toString(),
    key: options.key?.toString(),
    token: token?.trim(),
  };
}

function refreshing(read: () => Promise<Credentials>): () => Promise<Credentials> {
  let latest: { readAt: number; credentials: Promise<Credentials> } | undefined;
  return () => {
    if (!latest || Date.now() - latest.readAt > CREDENTIALS_FRESH_MS) {
      latest = { readAt: Date.now(), credentials: read() };
    }
    return latest.credentials;
  };
}
