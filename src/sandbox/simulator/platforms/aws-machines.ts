import { gunzipSync } from 'node:zlib';
import { EC2 } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { ResourceNotFoundException, SecretsManager } from '@aws-sdk/client-secrets-manager';
import { z } from 'zod';
import { awsSettings } from '../../../../activities/providers/aws/settings.ts';
import { provisionedClusters } from '../../../api/provisioned-cluster.ts';
import { required } from '../../../common/failures.ts';
import { fromBase64 } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { listWatch } from '../../../kube/list-watch.ts';
import { awsClientConfig } from '../../platforms/aws.ts';
import { fileAt, readCloudConfig } from '../boot-data.ts';
import type { SimulatedMachine } from '../machine.ts';

const locationSchema = z.object({ 'secret-id': z.string(), region: z.string() });

/** Lists the running instances in moto. The hub is read only to learn which regions to list. */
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
    // A detached cluster is gone from the hub, but its machines still run.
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

  async function fetchUserData(InstanceId: string): Promise<string> {
    const { UserData } = await ec2.describeInstanceAttribute({ InstanceId, Attribute: 'userData' });
    return fromBase64(required(UserData?.Value, `the user data of ${InstanceId}`));
  }

  async function fetchImageName(instance: string): Promise<string> {
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [instance] });
    const { Images } = await ec2.describeImages({
      ImageIds: [required(Reservations?.[0]?.Instances?.[0]?.ImageId, `the image of ${instance}`)],
    });
    return required(Images?.[0]?.Name, `the name of the image of ${instance}`);
  }

  /** What the stub in the instance's user data would fetch. */
  async function fetchBootData(instance: string): Promise<string | undefined> {
    const { files, command } = readCloudConfig(await fetchUserData(instance));
    const location = locationSchema.parse(JSON.parse(fileAt(files, command.at(-1))));
    if (location.region !== region) {
      throw new Error(`the stub in the user data reads from ${location.region}, not ${region}`);
    }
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
    // This lists only running instances, and costs moto far less than DescribeInstances.
    const { InstanceStatuses = [] } = await ec2.describeInstanceStatus({});
    return InstanceStatuses.map(({ InstanceId, AvailabilityZone }) => {
      const id = required(InstanceId, "an instance's id");
      return {
        id,
        providerID: `aws:///${AvailabilityZone}/${id}`,
        image: () => fetchImageName(id),
        userData: () => fetchUserData(id),
        bootData: () => fetchBootData(id),
        isBehind: (address) => isBehind(id, address),
      };
    });
  };
}
