import { setTimeout as sleep } from 'node:timers/promises';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import { fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import type { AwsNetwork } from '../../src/api/aws-account.ts';
import type { CloudAccount } from '../../src/api/cloud-account.ts';
import { awsSettings, networkOf } from '../../src/domain/claim.ts';
import { Stalled } from '../../src/domain/failures.ts';
import { SYSTEM_NAMESPACE } from '../../src/domain/names.ts';
import { secrets, secretText } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import type { ProviderInput } from '../provisioning/provider.ts';
import { isThrottling, translate } from './errors.ts';
import { fleetSettings } from './fleet-settings.ts';

/** AWS clients for one step on one cluster, and what that cluster asks of AWS. */
export interface Aws extends Pick<ProviderInput, 'cluster' | 'account' | 'signal'> {
  settings: ReturnType<typeof awsSettings>;
  network: AwsNetwork;
  /** What the hub's Infrastructure wants on every resource. */
  fleetTags: Record<string, string>;
  endpointOf: (service: string) => string | undefined;
  ec2: EC2;
  elb: ElasticLoadBalancingV2;
  classicElb: ElasticLoadBalancing;
  secretsManager: SecretsManager;
  close: () => void;
}

type CredentialSource = ReturnType<typeof fromTemporaryCredentials>;

const THROTTLED_ATTEMPTS = 8;

export async function openSession({ hub, cluster, account, signal }: ProviderInput): Promise<Aws> {
  const settings = awsSettings(cluster.spec);
  const { endpoint, roleARN, externalID } = account.spec.aws;
  const { serviceEndpoints = [], resourceTags = [] } = await fleetSettings({
    hub,
    cluster,
    account,
  });
  const endpointOf = (service: string): string | undefined =>
    endpoint ?? serviceEndpoints.find(({ name }) => name === service)?.url;
  const connectionTo = (service: string) => ({
    region: settings.region,
    endpoint: endpointOf(service),
    requestHandler: {
      connectionTimeout: 10_000,
      requestTimeout: 60_000,
      throwOnRequestTimeout: true,
    },
  });
  const own = await ownCredentials(hub, account);
  const params = {
    RoleArn: roleARN,
    ExternalId: externalID,
    RoleSessionName: `slipway-${cluster.spec.id}`,
  };
  const credentials = roleARN
    ? fromTemporaryCredentials({
        masterCredentials: own,
        params,
        clientConfig: connectionTo('sts'),
      })
    : own;
  // The SDK would repeat a create whose answer was lost, and make a second VPC.
  const configOf = (service: string) => ({ ...connectionTo(service), credentials, maxAttempts: 1 });
  const clients = {
    ec2: new EC2(configOf('ec2')),
    elb: new ElasticLoadBalancingV2(configOf('elasticloadbalancing')),
    classicElb: new ElasticLoadBalancing(configOf('elasticloadbalancing')),
    secretsManager: new SecretsManager(configOf('secretsmanager')),
  };
  for (const client of Object.values(clients)) {
    (client.middlewareStack as EC2['middlewareStack']).add(
      (next, { commandName = '' }) =>
        (args) =>
          call(() => next(args), commandName.replace(/Command$/, ''), account, signal),
      { step: 'initialize', priority: 'high' },
    );
  }
  const close = (): void => Object.values(clients).forEach((client) => client.destroy());
  return {
    cluster,
    account,
    signal,
    settings,
    network: networkOf(cluster, account),
    fleetTags: Object.fromEntries(resourceTags.map(({ key, value }) => [key, value])),
    endpointOf,
    ...clients,
    close,
  };
}

/**
 * Only throttling is retried here, since it proves that nothing happened. A cancelled step lets the
 * call in flight finish, so that its outcome is known, and makes no more.
 */
async function call<T>(
  send: () => Promise<T>,
  name: string,
  account: CloudAccount,
  signal: AbortSignal,
): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    try {
      return await send();
    } catch (error) {
      if (!isThrottling(error) || attempt === THROTTLED_ATTEMPTS) {
        throw translate(error, name, account.metadata.name);
      }
      await sleep(Math.random() * 200 * 2 ** attempt, undefined, { signal });
    }
  }
}

async function ownCredentials(
  hub: KubeClient,
  { metadata, spec }: CloudAccount,
): Promise<CredentialSource> {
  if (!spec.credentialsSecretRef) return fromNodeProviderChain();
  const { name } = spec.credentialsSecretRef;
  const secret = await hub.get(secrets, { namespace: SYSTEM_NAMESPACE, name });
  const text = (key: string): string | undefined => secretText(secret, key)?.trim() || undefined;
  const [accessKeyId, secretAccessKey] = [text('AWS_ACCESS_KEY_ID'), text('AWS_SECRET_ACCESS_KEY')];
  if (accessKeyId && secretAccessKey) {
    return () =>
      Promise.resolve({ accessKeyId, secretAccessKey, sessionToken: text('AWS_SESSION_TOKEN') });
  }
  throw new Stalled(
    'SecretNotFound',
    `CloudAccount ${metadata.name} needs Secret ${SYSTEM_NAMESPACE}/${name} with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; an administrator must ${secret ? 'add them' : 'create it'}`,
  );
}
