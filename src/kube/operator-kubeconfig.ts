import { z } from 'zod';
import { credentialsFrom, readPem } from './kubeconfig-credentials.ts';
import { findKubeconfig, type Kubeconfig, type KubeconfigEntry } from './kubeconfig-files.ts';
import { optionalText } from './kubeconfig-text.ts';
import {
  impersonationOf,
  parseKubeconfigUser,
  type ImpersonationFlags,
} from './kubeconfig-user.ts';
import { proxyFromEnvironment } from './proxy-variables.ts';
import type { Endpoint } from './transport.ts';

export interface KubeconfigChoice extends ImpersonationFlags {
  kubeconfig?: string;
  context?: string;
}

export interface OperatorConnection {
  endpoint: Endpoint;
  namespace: string;
  /** The kubeconfig's own `proxy-url`. The endpoint's proxy may come from this machine's environment. */
  ownProxyURL?: string;
}

const contextSchema = z.object({
  cluster: z.string(),
  user: optionalText,
  namespace: optionalText,
});

const clusterSchema = z.object({
  server: z.string().min(1),
  'certificate-authority': optionalText,
  'certificate-authority-data': optionalText,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': optionalText,
  'proxy-url': optionalText,
});

/**
 * The kubeconfig of whoever runs Slipway, found as kubectl finds it. It is trusted: it may run
 * exec plugins and name files.
 */
export const loadOperatorKubeconfig = (choice: KubeconfigChoice): OperatorConnection =>
  connectionIn(findKubeconfig(choice.kubeconfig), choice);

export function connectionIn(config: Kubeconfig, choice: KubeconfigChoice): OperatorConnection {
  const contextEntry = named(config.contexts, choice.context || config.currentContext);
  const context = contextEntry && parseEntry(contextSchema, 'context', contextEntry);
  const clusterEntry = named(config.clusters, context?.cluster);
  if (!context || !clusterEntry) throw new Error(describeMissingContext(config, choice));
  const cluster = parseEntry(clusterSchema, 'cluster', clusterEntry);
  const userEntry = named(config.users, context.user) ?? { ...contextEntry, fields: {} };
  const user = parseKubeconfigUser(userEntry.fields, describeEntry('user', userEntry));

  const server = cluster.server.replace(/\/$/, '');
  const insecureSkipVerify = cluster['insecure-skip-tls-verify'] ?? false;
  if (/^http:/i.test(server) && !insecureSkipVerify) {
    throw new Error(
      `${describeEntry('cluster', clusterEntry)} has an http address, where anyone could read the credentials; give it as https://host:port, or set insecure-skip-tls-verify`,
    );
  }
  const ownProxyURL = cluster['proxy-url'];
  return {
    namespace: context.namespace ?? 'default',
    ownProxyURL,
    endpoint: {
      server,
      ca: readPem(
        cluster['certificate-authority-data'],
        cluster['certificate-authority'],
        clusterEntry,
      ),
      serverName: cluster['tls-server-name'],
      // A pod's proxy is for the way out of the cluster, and cannot reach the address of a Service.
      proxyURL: ownProxyURL ?? (config.isInCluster ? undefined : proxyFromEnvironment(server)),
      impersonate: impersonationOf(user, choice),
      insecureSkipVerify,
      credentials: credentialsFrom(user, userEntry),
    },
  };
}

const named = (entries: KubeconfigEntry[], name?: string): KubeconfigEntry | undefined =>
  name ? entries.find((entry) => entry.name === name) : undefined;

const describeEntry = (kind: string, { name, file }: KubeconfigEntry): string =>
  `${kind} ${JSON.stringify(name)} of kubeconfig ${file}`;

function parseEntry<T>(schema: z.ZodType<T>, kind: string, entry: KubeconfigEntry): T {
  const parsed = schema.safeParse(entry.fields);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error(
    `${describeEntry(kind, entry)} has a missing or malformed ${issue?.path.join('.')}: ${issue?.message}`,
  );
}

function describeMissingContext(config: Kubeconfig, choice: KubeconfigChoice): string {
  const source = choice.kubeconfig ?? process.env.KUBECONFIG ?? 'the kubeconfig';
  const names = config.contexts.map(({ name }) => name).join(', ');
  if (!names) return `${source} has no contexts; is it a kubeconfig?`;
  const wanted = choice.context || config.currentContext;
  const problem = wanted ? `has no usable context "${wanted}"` : 'has no current context';
  return `${source} ${problem}; its contexts are ${names}`;
}
