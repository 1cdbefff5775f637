// The address and the CA with which the hub is to reach a cluster that joins.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf } from '../../common/failures.ts';
import { pollFor } from '../../common/wait.ts';
import { serviceAccounts } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { hasCode, UnreachableError } from '../../kube/errors.ts';
import { proxyFromEnvironment } from '../../kube/proxy-variables.ts';
import type { InlineEndpoint } from '../../kube/stored-kubeconfig.ts';
import type { Endpoint } from '../../kube/transport.ts';
import { ACCOUNT, type Token } from './hub-account.ts';

/** How long an API server may take to learn of a new binding. */
const PROPAGATION_MS = 5000;

export interface RouteChoice {
  /** The operator's own route. Its proxy is the kubeconfig's, and never one from the environment. */
  from: Endpoint;
  /** Set if the hub is to use another address than the operator. */
  server?: string;
  /** From `--certificate-authority`. */
  ca?: string;
  /** How the hub has reached `server` so far. */
  earlier?: Pick<Endpoint, 'ca' | 'serverName' | 'proxyURL'>;
  /** The Cluster's `spec.proxyURL`. */
  proxyURL?: string;
}

export function readAuthority(file: string): string {
  try {
    const text = readFileSync(file, 'utf8');
    // Only the certificates are kept, in case the file also holds a key.
    const blocks = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    if (!blocks) throw new Error('it holds no PEM certificate');
    return blocks.map((block) => new X509Certificate(block).toString()).join('');
  } catch (error) {
    throw new Error(`cannot use --certificate-authority ${file}: ${messageOf(error)}`);
  }
}

/**
 * Returns the endpoint to store, after proving that the token works there. `isProven` is false if this
 * machine cannot reach the hub's address for the cluster, which may be a private one.
 */
export async function chooseRoute(
  choice: RouteChoice,
  token: Token,
): Promise<{ endpoint: InlineEndpoint; isProven: boolean }> {
  const { from, server = from.server } = choice;
  const isOwnRoute = server === from.server;
  const { serverName, proxyURL } = (isOwnRoute ? from : choice.earlier) ?? {};
  const endpointWith = (ca?: string): InlineEndpoint => ({
    server,
    serverName,
    proxyURL,
    ca,
    credentials: { token: token.value },
  });
  const authorities = authoritiesToTry(choice, token, isOwnRoute);
  let failure: unknown;
  for (const ca of authorities) {
    const endpoint = endpointWith(ca);
    try {
      await tryToken(
        isOwnRoute ? endpoint : { ...endpoint, proxyURL: choice.proxyURL ?? proxyURL },
      );
      return { endpoint, isProven: true };
    } catch (error) {
      failure = error;
      if (!isUntrusted(error)) break;
    }
  }
  if (isOwnRoute || isUntrusted(failure) || !(failure instanceof UnreachableError)) {
    throw explain(failure, server);
  }
  return { endpoint: endpointWith(authorities[0]), isProven: false };
}

const isUntrusted = (error: unknown): boolean =>
  error instanceof UnreachableError && error.isUntrusted;

/** The likeliest comes first. Undefined stands for the system's authorities. */
function authoritiesToTry(
  { from, ca, earlier }: RouteChoice,
  { clusterCA }: Token,
  isOwnRoute: boolean,
): (string | undefined)[] {
  if (ca) return [ca];
  if (isOwnRoute) return [from.insecureSkipVerify ? clusterCA : from.ca];
  return [...new Set([earlier ? earlier.ca : clusterCA, clusterCA, from.ca, undefined])];
}

export async function tryToken(endpoint: InlineEndpoint): Promise<void> {
  const proxyURL = endpoint.proxyURL ?? proxyFromEnvironment(endpoint.server);
  const client = KubeClient.to({ ...endpoint, proxyURL });
  const readAccount = (): Promise<unknown> => client.get(serviceAccounts, ACCOUNT);
  const readOnceAllowed = (): Promise<unknown> =>
    readAccount().catch((error: unknown) => {
      if (!hasCode(error, 403)) throw error;
    });
  try {
    if (!(await pollFor(readOnceAllowed, { timeoutMs: PROPAGATION_MS }))) await readAccount();
  } finally {
    client.close();
  }
}

function explain(error: unknown, server: string): unknown {
  if (isUntrusted(error)) {
    return new Error(
      `${messageOf(error)}; pass an address that its certificate names with --server, and its CA with --certificate-authority`,
    );
  }
  if (!hasCode(error, 401, 403)) return error;
  return new Error(
    `${server} refused the cluster's own token (${error.message}). It may be a proxy that has logins of its own, as Rancher is; pass the address of the cluster's API server with --server`,
  );
}
