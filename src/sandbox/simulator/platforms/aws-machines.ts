import { gunzipSync } from 'node:zlib';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ResourceNotFoundException, SecretsManager } from '@aws-sdk/client-secrets-manager';
import { z } from 'zod';
import { awsSettings } from '../../../../activities/providers/aws/settings.ts';
import { provisionedClusters } from '../../../api/provisioned-cluster.ts';
import { fromBase64 } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { listWatch } from '../../../kube/list-watch.ts';
import { awsClientConfig } from '../../platforms/aws.ts';
import { readCloudConfig } from '../boot-data.ts';
import type { SimulatedMachine } from '../machine.ts';

const locationSchema = z.object({ 'secret-id': z.string(), region: z.string() });

/** Lists the running instances in moto. The hub is consulted only for which regions to look in. */
export function awsMachines(
  hub: KubeClient,
  endpoint: string,
  signal: AbortSignal,
): () => Promise<SimulatedMachine[]> {
  const clusters = listWatch(hub, provisionedClusters, { signal }).objects;
  const listers = new Map<string, () => Promise<SimulatedMachine[]>>();
  const listerOf = (region: string): (() => Promise<SimulatedMachine[]>) => {
    const lister = listers.get(region) ?? machinesIn(endpoint, region);
    listers.set(region, lister);
    return lister;
  };
  let inUse: string[] = [];
  return async () => {
    const onAws = [...clusters.values()].filter(({ spec }) => spec.provider === 'AWS');
    const regions = new Set(onAws.map(({ spec }) => awsSettings(spec).region));
    // A detached cluster has left the hub, and runs on.
    for (const region of inUse) regions.add(region);
    const found = await Promise.all(
      [...regions].map(async (region) => ({ region, machines: await listerOf(region)() })),
    );
    inUse = found.filter(({ machines }) => machines.length > 0).map(({ region }) => region);
    return found.flatMap(({ machines }) => machines);
  };
}

function machinesIn(endpoint: string, region: string): () => Promise<SimulatedMachine[]> {
  const config = awsClientConfig(endpoint, region);
  const [ec2, elb, secretsManager] = [
    new EC2(config),
    new ElasticLoadBalancingV2(config),
    new SecretsManager(config),
  ];

  async function userData(InstanceId: string): Promise<string> {
    const { UserData } = await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' });
    return fromBase64(UserData?.Value ?? '');
  }

  async function imageOf(instance: string): Promise<string> {
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [instance] });
    const { Images } = await ec2.describeImages({
      ImageIds: [Reservations?.[0]?.Instances?.[0]?.ImageId ?? ''],
    });
    return Images?.[0]?.Name ?? '';
  }

  /** What the stub in the instance's user data would fetch. */
  async function bootData(instance: string): Promise<string | undefined> {
    const { files, command } = readCloudConfig(await userData(instance));
    const location = locationSchema.parse(JSON.parse(files.get(command.at(-1) ?? '') ?? '{}'));
    if (location.region !== region) throw new Error(`its stub looks in ${location.region}`);
    try {
      const { SecretBinary } = await secretsManager.getSecretValue({
        SecretId: location['secret-id'],
      });
      return SecretBinary && gunzipSync(SecretBinary).toString();
    } catch (error) {
      if (error instanceof ResourceNotFoundException) return undefined;
      throw error;
    }
  }

  async function isBehind(instance: string, address: string): Promise<boolean> {
    const { LoadBalancers = [] } = await elb.describeLoadBalancers({});
    for (const { LoadBalancerArn, DNSName } of LoadBalancers.filter((balancer) =>
      address.startsWith(`${balancer.DNSName}:`),
    )) {
      const { Listeners = [] } = await elb.describeListeners({ LoadBalancerArn });
      const TargetGroupArn = Listeners.find(({ Port }) => address === `${DNSName}:${Port}`)
        ?.DefaultActions?.[0]?.TargetGroupArn;
      const { TargetHealthDescriptions = [] } = await elb.describeTargetHealth({ TargetGroupArn });
      if (TargetHealthDescriptions.some(({ Target }) => Target?.Id === instance)) return true;
    }
    return false;
  }

  return async () => {
    // Only running instances, and at a fraction of what DescribeInstances costs moto.
    const { InstanceStatuses = [] } = await ec2.describeInstanceStatus({});
    return InstanceStatuses.map(({ InstanceId: id = '', AvailabilityZone }) => ({
      id,
      providerID: `aws:///${AvailabilityZone}/${id}`,
      image: () => imageOf(id),
      userData: () => userData(id),
      bootData: () => bootData(id),
      isBehind: (address) => isBehind(id, address),
    }));
  };
}
