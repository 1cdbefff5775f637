import { infrastructures } from '../../../src/api/infrastructure.ts';
import { awsSettings } from '../../../src/clusters/blueprint/claim.ts';
import {
  platformOf,
  SELF,
  type AwsStatus,
} from '../../../src/members/infrastructure/description.ts';
import type { ProviderInput } from '../contract.ts';

/**
 * The tags and endpoints of the hub's own Infrastructure that apply to a cluster. An endpoint serves
 * one region, and gives way to an account that has its own.
 */
export async function fleetSettings({
  hub,
  cluster,
  account,
}: Pick<ProviderInput, 'hub' | 'cluster' | 'account'>): Promise<AwsStatus> {
  const { status } = (await hub.get(infrastructures, SELF)) ?? {};
  if (platformOf(status) !== 'AWS') return {};
  const { region, serviceEndpoints, resourceTags } = status?.platformStatus?.aws ?? {};
  const endpointsApply = region === awsSettings(cluster.spec).region && !account.spec.aws.endpoint;
  // An OpenShift hub may list the tag by which its own cloud controller claims resources.
  const tags = resourceTags?.filter(({ key }) => !key.startsWith('kubernetes.io/cluster/'));
  return { resourceTags: tags, serviceEndpoints: endpointsApply ? serviceEndpoints : undefined };
}
