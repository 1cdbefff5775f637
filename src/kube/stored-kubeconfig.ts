import { createPrivateKey, X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { Stalled } from '../common/failures.ts';
import { fromBase64, toBase64 } from './builtin.ts';
import { optionalText } from './kubeconfig-text.ts';
import type { ObjectKey } from './objects.ts';
import type { Credentials, Endpoint } from './transport.ts';
import { parseDocuments, toYaml } from './yaml.ts';

/** An endpoint that can be written down: no command to run and no file to read. */
export type InlineEndpoint = Omit<Endpoint, 'credentials'> & { credentials: Credentials };

const pem = optionalText.transform((value) => value && fromBase64(value));

const clusterSchema = z.looseObject({
  server: z.string(),
  'certificate-authority-data': pem,
  'tls-server-name': optionalText,
  'proxy-url': optionalText,
});
const userSchema = z.looseObject({
  'client-certificate-data': pem,
  'client-key-data': pem,
  token: optionalText,
});
const kubeconfigSchema = z.object({
  'current-context': optionalText,
  contexts: z.array(
    z.object({ name: z.string(), context: z.object({ cluster: z.string(), user: z.string() }) }),
  ),
  clusters: z.array(z.object({ name: z.string(), cluster: clusterSchema })),
  users: z.array(z.object({ name: z.string(), user: userSchema })),
});

const ALLOWED_KEYS = new Set([
  ...Object.keys(clusterSchema.shape),
  ...Object.keys(userSchema.shape),
  'extensions',
  'disable-compression',
]);

/**
 * Reads a kubeconfig that someone else stored. Only allowed fields are taken, since the others can
 * make a client run commands or read files. Errors name `source` and never quote a value.
 * `login` is for a kubeconfig whose credentials are kept beside it.
 */
export function parseStoredKubeconfig(
  yaml: string,
  source: string,
  login?: Credentials,
): InlineEndpoint {
  const refuse = (problem: string): Stalled =>
    new Stalled('InvalidCredentials', `${source} ${problem}`);
  const documents = parseDocuments(yaml, source);
  if (documents.length > 1) throw refuse('holds several YAML documents; keep one kubeconfig');
  const parsed = kubeconfigSchema.safeParse(documents[0]);
  if (!parsed.success) {
    const field = parsed.error.issues[0]?.path.join('.') || 'clusters';
    throw refuse(
      `is not a kubeconfig (${field} is missing or malformed); store the output of "kubectl config view --minify --flatten"`,
    );
  }
  const { contexts, clusters, users, 'current-context': current } = parsed.data;
  const chosen = contexts.filter(({ name }) => !current || name === current);
  const context = chosen.length === 1 ? chosen[0]?.context : undefined;
  if (!context) {
    throw refuse('does not say which context to use; set current-context to one of its contexts');
  }
  const cluster = clusters.find(({ name }) => name === context.cluster)?.cluster;
  const user = users.find(({ name }) => name === context.user)?.user;
  if (!cluster || !user) {
    throw refuse('lacks the cluster or the user that its context names; add it');
  }

  const [forbidden] =
    Object.entries({ ...cluster, ...user }).find(
      ([key, value]) => value && !ALLOWED_KEYS.has(key),
    ) ?? [];
  if (forbidden) {
    throw refuse(
      `uses ${JSON.stringify(forbidden.slice(0, 30))}, but a stored kubeconfig may hold only a server, inline certificates, a token and a proxy; take it out, or for a member use "slipway join"`,
    );
  }
  return checkEndpoint(source, {
    server: cluster.server,
    ca: cluster['certificate-authority-data'],
    serverName: cluster['tls-server-name'],
    proxyURL: cluster['proxy-url'],
    credentials: login ?? {
      cert: user['client-certificate-data'],
      key: user['client-key-data'],
      token: user.token?.trim(),
    },
  });
}

/** Finds what would otherwise surface as an obscure TLS or header error. */
export function checkEndpoint(source: string, endpoint: InlineEndpoint): InlineEndpoint {
  const problem = problemWithEndpoint(endpoint);
  if (problem) throw new Stalled('InvalidCredentials', `${source} ${problem}`);
  return endpoint;
}

function problemWithEndpoint({
  server,
  ca,
  proxyURL,
  credentials,
}: InlineEndpoint): string | undefined {
  const { cert, key, token } = credentials;
  const url = URL.parse(server);
  if (url?.protocol !== 'https:' || url.username || url.password) {
    return 'has no usable server address; give it as https://host:port';
  }
  if (proxyURL && !/^https?:$/.test(URL.parse(proxyURL)?.protocol ?? '')) {
    return 'has no usable proxy address; give it as http://host:port';
  }
  if (ca && !succeeds(() => new X509Certificate(ca))) {
    return 'has a CA that is not a certificate; give the PEM file, base64-encoded once';
  }
  if (!token && !cert) {
    return 'has no credentials; add a token, or a client certificate and its key';
  }
  if (token && !/^[!-~]+$/.test(token)) {
    return 'has a token with spaces or unprintable characters; check how it was encoded';
  }
  if (
    cert &&
    !succeeds(() => key && new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)))
  ) {
    return 'has a client certificate and key that are unreadable or do not match; give both PEM files, base64-encoded once';
  }
  return undefined;
}

function succeeds(check: () => unknown): boolean {
  try {
    return Boolean(check());
  } catch {
    return false;
  }
}

export function renderKubeconfig(
  name: string,
  endpoint: InlineEndpoint,
  context: ObjectKey & { user?: string } = { name },
): string {
  const { server, ca, serverName, proxyURL, credentials, impersonate } = endpoint;
  const { cert, key, token } = credentials;
  const cluster = {
    server,
    'certificate-authority-data': ca && toBase64(ca),
    'tls-server-name': serverName,
    'proxy-url': proxyURL,
  };
  const userName = context.user ?? name;
  const user = {
    'client-certificate-data': cert && toBase64(cert),
    'client-key-data': key && toBase64(key),
    token,
    as: impersonate?.user,
    'as-groups': impersonate?.groups,
    'as-uid': impersonate?.uid,
    'as-user-extra': impersonate?.extra,
  };
  return toYaml({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': context.name,
    contexts: [
      {
        name: context.name,
        context: { cluster: name, user: userName, namespace: context.namespace },
      },
    ],
    clusters: [{ name, cluster }],
    users: [{ name: userName, user }],
  });
}
