import { infrastructures } from '../../../src/api/infrastructure.ts';
import {
  platformOf,
  SELF,
  type AwsStatus,
} from '../../../src/members/infrastructure/description.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import type { ProviderInput } from '../contract.ts';
import { awsSettings } from './settings.ts';

/** The AWS settings in the hub's own Infrastructure. They are empty unless the hub runs on AWS. */
export async function readHubAwsStatus(hub: ObjectReader): Promise<AwsStatus> {
  const status = (await hub.get(infrastructures, SELF))?.status;
  return platformOf(status) === 'AWS' ? (status?.platformStatus?.aws ?? {}) : {};
}

/**
 * The hub's tags and endpoints that apply to a cluster. The endpoints apply only in the hub's region,
 * and only if the account has no endpoint of its own.
 */
export async function readFleetSettings({
  hub,
  cluster,
  account,
}: ProviderInput): Promise<AwsStatus> {
  const { region, serviceEndpoints, resourceTags } = await readHubAwsStatus(hub);
  const endpointsApply = region === awsSettings(cluster.spec).region && !account.spec.aws.endpoint;
  // An OpenShift hub may list the tag by which its own cloud controller claims resources.
  const tags = resourceTags?.filter(({ key }) => !key.startsWith('kubernetes.io/cluster/'));
  return { resourceTags: tags, serviceEndpoints: endpointsApply ? serviceEndpoints : undefined };
}
