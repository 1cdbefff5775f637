import type { HarvesterLocation } from '../../../src/api/harvester-cluster.ts';
import { messageOf, Stalled } from '../../../src/common/failures.ts';
import { measured } from '../../../src/common/metrics.ts';
import { waitFor } from '../../../src/common/wait.ts';
import { deployments, namespaces, secrets, secretText } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { ApiError, ignoring, UnreachableError } from '../../../src/kube/errors.ts';
import { keyText, type ObjectKey } from '../../../src/kube/objects.ts';
import { parseStoredKubeconfig, type InlineEndpoint } from '../../../src/kube/stored-kubeconfig.ts';
import { readReferenced, type Referrer } from '../../../src/runtime/references.ts';
import { HARVESTER_DEPLOYMENT } from './resources.ts';

export interface HarvesterAccess {
  hub: KubeClient;
  location: HarvesterLocation;
  /** The object on whose behalf Harvester is called. */
  referrer: Referrer;
  signal: AbortSignal;
}

/** A connection to Harvester, for the length of one step. */
export interface HarvesterSession extends HarvesterAccess {
  client: KubeClient;
  /** The namespace on Harvester that holds the cluster's objects. */
  target: string;
}

const KUBECONFIG_KEY = 'kubeconfig';
/** The wait is short because the step is retried, and status shows meanwhile what it waits for. */
const WAIT_TIMEOUT_MS = 60_000;

export async function withHarvester<T>(
  access: HarvesterAccess,
  work: (harvester: HarvesterSession) => Promise<T>,
): Promise<T> {
  const client = KubeClient.to({
    ...(await readIdentity(access)),
    measure: (method, call) => measured('Harvester', method, call),
  });
  try {
    return await work({
      ...access,
      client: client.until(access.signal),
      target: access.location.targetNamespace,
    });
  } catch (error) {
    if (
      error instanceof UnreachableError &&
      error.isUntrusted &&
      error.server === client.endpoint.server
    ) {
      throw new Stalled(
        'CertificateRefused',
        `the kubeconfig in Secret ${keyText(access.location.identitySecret)} does not trust the certificate of ${client.endpoint.server}; give it Harvester's CA as certificate-authority-data, and a server name that the certificate has`,
      );
    }
    throw error instanceof ApiError && error.server === client.endpoint.server
      ? translateApiError(error, access)
      : error;
  } finally {
    client.close();
  }
}

async function readIdentity({
  hub,
  location: { identitySecret },
  referrer,
}: HarvesterAccess): Promise<InlineEndpoint> {
  const secret = await readReferenced(
    hub,
    secrets,
    identitySecret,
    referrer,
    'IdentitySecretUnavailable',
  );
  const source = `Secret ${keyText(identitySecret)}`;
  const text = secretText(secret, KUBECONFIG_KEY);
  if (text === undefined) {
    throw new Stalled(
      'MalformedIdentitySecret',
      `${source} has no key "${KUBECONFIG_KEY}"; put Harvester's kubeconfig there`,
    );
  }
  try {
    return parseStoredKubeconfig(text, `key "${KUBECONFIG_KEY}" of ${source}`);
  } catch (error) {
    throw new Stalled('MalformedIdentitySecret', messageOf(error));
  }
}

function translateApiError(
  { code, message, server, namespaceIsTerminating }: ApiError,
  { location }: HarvesterAccess,
): Error {
  if (code === 401) {
    return new Stalled(
      'CredentialsRefused',
      `Harvester at ${server} refused the kubeconfig in Secret ${keyText(location.identitySecret)}; replace it`,
    );
  }
  // Harvester's webhooks refuse with any status code. Only the API server's wording identifies them.
  const isDenied = message.includes('denied the request');
  if (code === 403 && !isDenied && !namespaceIsTerminating) {
    return new Stalled(
      'NotAuthorized',
      `Harvester refused: ${message}; allow it there, then run "slipway retry"`,
    );
  }
  return isDenied || [400, 413, 422].includes(code)
    ? new RequestRefused(message)
    : new Error(`Harvester at ${server} answered: ${message}`);
}

/** Harvester understood a request, and refused it. */
export class RequestRefused extends Stalled {
  readonly answer: string;
  readonly isOverQuota: boolean;

  constructor(answer: string) {
    super(
      'RequestRefused',
      `Harvester refused: ${answer}; correct the spec, or fix the cause on Harvester and run "slipway retry"`,
    );
    this.answer = answer;
    // Harvester has no code or reason for this, so only its wording tells.
    this.isOverQuota = /quota/i.test(answer);
  }
}

/** Harvester has not finished something yet. The step is retried, and the connection is fine. */
export class StillWaiting extends Error {
  override readonly name = 'StillWaiting';
}

/** Polls Harvester until `check` returns a value. `what` is called only if the wait times out. */
export const waitForHarvester = <T>(
  { signal }: HarvesterSession,
  what: () => string,
  check: () => Promise<T | undefined | false>,
  timeoutMs = WAIT_TIMEOUT_MS,
): Promise<T> =>
  waitFor(check, {
    signal,
    timeoutMs,
    intervalMs: 5000,
    onTimeout: () => new StillWaiting(`still waiting for ${what()}`),
  });

/** A reference is `namespace/name`, or a name in the target namespace. */
export function parseReference(
  { target }: Pick<HarvesterSession, 'target'>,
  reference: string,
): Required<ObjectKey> {
  const slash = reference.indexOf('/');
  return slash < 0
    ? { namespace: target, name: reference }
    : { namespace: reference.slice(0, slash), name: reference.slice(slash + 1) };
}

export async function checkAvailable({ client }: HarvesterSession): Promise<void> {
  const deployment = await client.get(deployments, HARVESTER_DEPLOYMENT);
  const { server } = client.endpoint;
  if (!deployment) {
    throw new Stalled(
      'NotHarvester',
      `${server} has no Deployment ${keyText(HARVESTER_DEPLOYMENT)}, so it is not Harvester; correct the identity's kubeconfig`,
    );
  }
  if (
    !deployment.status?.conditions?.some(
      ({ type, status }) => type === 'Available' && status === 'True',
    )
  ) {
    throw new Error(`Harvester at ${server} is not available`);
  }
}

/** Tells this Harvester from any other. */
export const fetchHarvesterId = async ({ client }: HarvesterSession): Promise<string | undefined> =>
  (await client.get(namespaces, { name: 'kube-system' }))?.metadata.uid;

export async function ensureNamespace({ client, target: name }: HarvesterSession): Promise<void> {
  if (!(await client.get(namespaces, { name }))) {
    await client.create(namespaces, { metadata: { name } }).catch(ignoring(409));
  }
}
