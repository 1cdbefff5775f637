import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import type { Credentials, Endpoint } from './transport.ts';
import { parseDocuments } from './yaml.ts';

export interface KubeconfigChoice {
  kubeconfig?: string;
  context?: string;
}

const CREDENTIALS_FRESH_MS = 10_000;

/**
 * The kubeconfig of whoever runs Slipway, found as kubectl finds it. It is trusted: it may run
 * exec plugins and name files.
 */
export function loadOperatorKubeconfig(choice: KubeconfigChoice): {
  endpoint: Endpoint;
  namespace: string;
} {
  const config = load(choice.kubeconfig);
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
  return {
    namespace: context.namespace ?? 'default',
    endpoint: {
      server: cluster.server,
      ca: ca?.toString(),
      serverName: cluster.tlsServerName,
      proxyURL: cluster.proxyUrl,
      insecureSkipVerify: cluster.skipTLSVerify,
      credentials: refreshing(() => credentialsOf(config)),
    },
  };
}

function load(explicit: string | undefined): KubeConfig {
  const config = new KubeConfig();
  const candidates = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(
    delimiter,
  );
  const files = explicit ? [explicit] : candidates.filter((file) => existsSync(file));
  if (files.length > 0) {
    // Lookups take the first entry of a name, which is kubectl's rule for several files.
    const parts = files.map(loadFile);
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: parts.find((part) => part.currentContext)?.currentContext ?? '',
    });
  } else if (process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    throw new Error(
      `there is no kubeconfig at ${candidates.join(' or ')}; pass --kubeconfig or set KUBECONFIG`,
    );
  }
  return config;
}

function loadFile(file: string): KubeConfig {
  if (!existsSync(file)) throw new Error(`kubeconfig ${file} does not exist; check the path`);
  const [document = {}] = parseDocuments(readFileSync(file, 'utf8'), `kubeconfig ${file}`);
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(document), { onInvalidEntry: 'filter' });
  config.makePathsAbsolute(dirname(file));
  return config;
}

async function credentialsOf(config: KubeConfig): Promise<Credentials> {
  const options: Omit<RequestOptions, 'cert' | 'key' | 'headers'> & {
    cert?: Buffer | string;
    key?: Buffer | string;
    headers?: { Authorization?: string };
  } = {};
  await config.applyToHTTPSOptions(options);
  return {
    cert: options.cert?.toString(),
    key: options.key?.toString(),
    token: options.headers?.Authorization?.replace(/^Bearer /, '').trim(),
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
