// Shared by the AWS provider, peering with EKS, and backups.
import { setTimeout as sleep } from 'node:timers/promises';
import type { EC2 } from '@aws-sdk/client-ec2';
import type { fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import type { CloudAccount } from '../api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../api/names.ts';
import { Stalled } from '../common/failures.ts';
import { measured } from '../common/metrics.ts';
import { secrets, secretText } from '../kube/builtin.ts';
import type { KubeClient } from '../kube/client.ts';
import { isThrottling, translateAwsError } from './errors.ts';

export interface AwsAccess {
  hub: KubeClient;
  account: CloudAccount;
  region: string;
  /** Shows in CloudTrail when a role is assumed. */
  sessionName: string;
  endpointOf: (service: string) => string | undefined;
  signal: AbortSignal;
}

type CredentialSource = ReturnType<typeof fromTemporaryCredentials>;

/** Makes an SDK client that backs off when it is throttled, and translates AWS's errors. */
export type CreateAwsClient = <Client extends { middlewareStack: unknown }>(
  Service: new (config: object) => Client,
  service: string,
) => Client;

const THROTTLED_ATTEMPTS = 8;

/** Loaded on first use, because workers import this file at their start. */
const loadCredentialProviders = () => import('@aws-sdk/credential-providers');

type SignIn = Omit<AwsAccess, 'signal'>;

const connectionTo = (service: string, { region, endpointOf }: SignIn) => ({
  region,
  endpoint: endpointOf(service),
  requestHandler: {
    connectionTimeout: 10_000,
    requestTimeout: 60_000,
    throwOnRequestTimeout: true,
  },
});

export async function signInToAws(access: AwsAccess): Promise<CreateAwsClient> {
  const { account, signal } = access;
  const credentials = await readAccountCredentials(access);
  return (Service, service) => {
    // The SDK would repeat a create whose answer was lost, and make a second VPC.
    const client = new Service({ ...connectionTo(service, access), credentials, maxAttempts: 1 });
    (client.middlewareStack as EC2['middlewareStack']).add(
      (next, { commandName = service }) =>
        (args) =>
          sendWithBackoff(() => next(args), commandName.replace(/Command$/, ''), account, signal),
      { step: 'initialize', priority: 'high' },
    );
    return client;
  };
}

/**
 * Only throttling is retried here, because it proves that the call had no effect. A cancelled step
 * lets the current call finish, so that its outcome is known, and makes no further call.
 */
async function sendWithBackoff<T>(
  send: () => Promise<T>,
  name: string,
  account: CloudAccount,
  signal: AbortSignal,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    try {
      return await measured('AWS', name, send);
    } catch (error) {
      if (!isThrottling(error) || attempt === THROTTLED_ATTEMPTS) {
        throw translateAwsError(error, name, account.metadata.name);
      }
      await sleep(Math.random() * 200 * 2 ** attempt, undefined, { signal });
    }
  }
}

/** The account's access key, or else the worker's own credentials. If the account has a role, they assume it. */
export async function readAccountCredentials(signIn: SignIn): Promise<CredentialSource> {
  const { hub, account, sessionName } = signIn;
  const { credentialsSecretRef, aws } = account.spec;
  const baseCredentials = credentialsSecretRef
    ? await readAccessKey(hub, account, credentialsSecretRef.name)
    : (await loadCredentialProviders()).fromNodeProviderChain();
  if (!aws.roleARN) return baseCredentials;
  return (await loadCredentialProviders()).fromTemporaryCredentials({
    masterCredentials: baseCredentials,
    params: { RoleArn: aws.roleARN, ExternalId: aws.externalID, RoleSessionName: sessionName },
    clientConfig: connectionTo('sts', signIn),
  });
}

/** `name` is that of a Secret to which the account refers. */
export async function readAccessKey(
  hub: KubeClient,
  { metadata }: CloudAccount,
  name: string,
): Promise<CredentialSource> {
  const secret = await hub.get(secrets, { namespace: SYSTEM_NAMESPACE, name });
  const text = (key: string): string | undefined => secretText(secret, key)?.trim();
  const [accessKeyId, secretAccessKey] = [text('AWS_ACCESS_KEY_ID'), text('AWS_SECRET_ACCESS_KEY')];
  if (accessKeyId && secretAccessKey) {
    // An empty token must not be sent.
    const sessionToken = text('AWS_SESSION_TOKEN') || undefined;
    return () => Promise.resolve({ accessKeyId, secretAccessKey, sessionToken });
  }
  throw new Stalled(
    'SecretNotFound',
    `CloudAccount ${metadata.name} needs Secret ${SYSTEM_NAMESPACE}/${name} with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; an administrator must ${secret ? 'add them' : 'create it'}`,
  );
}
