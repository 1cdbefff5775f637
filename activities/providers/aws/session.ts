import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { SecretsManager } from '@aws-sdk/client-secrets-manager';
import type { AwsNetwork } from '../../../src/api/aws-account.ts';
import { signInToAws, type CreateAwsClient } from '../../../src/aws/sign-in.ts';
import type { AwsStatus } from '../../../src/members/infrastructure/platform-status.ts';
import type { ProviderInput } from '../contract.ts';
import { readFleetSettings } from './fleet-settings.ts';
import { awsSettings, networkOf } from './settings.ts';

/** The AWS clients for one step on one cluster, and that cluster's settings. */
export interface AwsSession extends Pick<ProviderInput, 'cluster' | 'account' | 'signal'> {
  settings: ReturnType<typeof awsSettings>;
  network: AwsNetwork;
  fleetSettings: AwsStatus;
  /** The tags that the hub's Infrastructure wants on every resource. */
  fleetTags: Record<string, string>;
  endpointOf: (service: string) => string | undefined;
  ec2: EC2;
  elb: ElasticLoadBalancingV2;
  classicElb: ElasticLoadBalancing;
  secretsManager: SecretsManager;
  /** For the services that only the checks call. The caller destroys the client. */
  createClient: CreateAwsClient;
  close: () => void;
}

export async function openSession(input: ProviderInput): Promise<AwsSession> {
  const { hub, cluster, account, signal } = input;
  const settings = awsSettings(cluster.spec);
  const fleetSettings = await readFleetSettings(input);
  const { serviceEndpoints = [], resourceTags = [] } = fleetSettings;
  const endpointOf = (service: string): string | undefined =>
    account.spec.aws.endpoint ?? serviceEndpoints.find(({ name }) => name === service)?.url;
  const sessionName = `slipway-${cluster.spec.id}`;
  const createClient = await signInToAws({
    hub,
    account,
    region: settings.region,
    sessionName,
    endpointOf,
    signal,
  });
  const clients = {
    ec2: createClient(EC2, 'ec2'),
    elb: createClient(ElasticLoadBalancingV2, 'elasticloadbalancing'),
    classicElb: createClient(ElasticLoadBalancing, 'elasticloadbalancing'),
    secretsManager: createClient(SecretsManager, 'secretsmanager'),
  };
  const close = (): void => Object.values(clients).forEach((client) => client.destroy());
  return {
    cluster,
    account,
    signal,
    settings,
    network: networkOf(cluster.spec, account),
    fleetSettings,
    fleetTags: Object.fromEntries(resourceTags.map(({ key, value }) => [key, value])),
    endpointOf,
    ...clients,
    createClient,
    close,
  };
}
