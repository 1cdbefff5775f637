import { infrastructures } from '../../../src/api/infrastructure.ts';
import { OWN_INFRASTRUCTURE } from '../../../src/members/infrastructure/names.ts';
import {
  platformTypeOf,
  type AwsStatus,
} from '../../../src/members/infrastructure/platform-status.ts';
import type { ObjectReader } from '../../../src/runtime/readers.ts';
import type { ProviderInput } from '../contract.ts';
import { awsSettings } from './settings.ts';

/** The AWS settings in the hub's own Infrastructure. They are empty unless the hub runs on AWS. */
export async function readHubAwsStatus(hub: ObjectReader): Promise<AwsStatus> {
  const status = (await hub.get(infrastructures, OWN_INFRASTRUCTURE))?.status;
  return platformTypeOf(status) === 'AWS' ? (status?.platformStatus?.aws ?? {}) : {};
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
