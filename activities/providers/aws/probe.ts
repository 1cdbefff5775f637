import { EC2 } from '@aws-sdk/client-ec2';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import { signInToAws } from '../../../src/aws/sign-in.ts';
import type { AccountInput } from '../contract.ts';
import { checkProfiles } from './profiles.ts';
import { awsSettings } from './settings.ts';

export async function probeAccount(input: AccountInput): Promise<string> {
  const region = await findRegion(input);
  const createClient = await signInToAws({
    ...input,
    region,
    sessionName: 'slipway-doctor',
    endpointOf: () => input.account.spec.aws.endpoint,
  });
  const ec2 = createClient(EC2, 'ec2');
  await ec2.describeAvailabilityZones({}).finally(() => ec2.destroy());
  await checkProfiles({ ...input, createClient });
  return `EC2 in ${region} accepts its credentials`;
}

/** An account has no region of its own, and may be barred from regions that it does not use. */
async function findRegion({ hub, account }: AccountInput): Promise<string> {
  const clusters = await hub.list(provisionedClusters);
  const built = clusters.find(({ spec }) => spec.accountName === account.metadata.name);
  if (built) return awsSettings(built.spec).region;
  return account.spec.images?.find((image) => image.region)?.region ?? 'us-east-1';
}
