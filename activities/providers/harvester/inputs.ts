// The named fields that wake a claim or a cluster on Harvester.
import {
  BALANCER_HEALTH_CHECK,
  cloudProviderRequestOf,
  harvesterClusterTemplates,
  manifestsKeyOf,
  type HarvesterClusterSpec,
} from '../../../src/api/harvester-cluster.ts';
import { harvesterMachineTemplates } from '../../../src/api/harvester-machine.ts';
import { CLOUD_PROVIDER_RIGHTS } from '../../../src/api/harvester-rights.ts';
import { provisionedClusters } from '../../../src/api/provisioned-cluster.ts';
import type { ClaimScope } from '../../../src/clusters/platform.ts';
import type { KubeObject, Resource } from '../../../src/kube/objects.ts';
import {
  configMapVersions,
  fetchResourceVersion,
  secretVersions,
  type ObjectReader,
} from '../../../src/runtime/readers.ts';
import { neighboursOf } from './neighbours.ts';
import { poolReferenceOf, templateReferenceOf, type TemplateField } from './templates.ts';

export async function readClaimInputs(claim: ClaimScope) {
  const fetchTemplate = async <T extends KubeObject>(kind: Resource<T>, field: TemplateField) => {
    const reference = templateReferenceOf(claim, field);
    return reference && claim.hub.get(kind, reference.key);
  };
  const templates = await Promise.all([
    fetchTemplate(harvesterClusterTemplates, 'clusterTemplate'),
    fetchTemplate(harvesterMachineTemplates, 'masterTemplate'),
    fetchTemplate(harvesterMachineTemplates, 'workerTemplate'),
    ...(claim.spec.workerPools ?? [])
      .flatMap((pool) => poolReferenceOf(claim, pool) ?? [])
      .map(({ key }) => claim.hub.get(harvesterMachineTemplates, key)),
  ]);
  const clusterSpec = templates[0]?.spec?.template.spec;
  return {
    templates: templates.map((template) => [template?.metadata.uid, template?.metadata.generation]),
    references: clusterSpec && (await readReferencedVersions(clusterSpec, claim.hub)),
    neighbours: clusterSpec && (await readNeighbours(claim, clusterSpec)),
  };
}

async function readNeighbours({ namespace, hub }: ClaimScope, template: HarvesterClusterSpec) {
  const neighbours = neighboursOf({ namespace, template }, await hub.list(provisionedClusters));
  return neighbours.map(({ metadata, status }) => `${metadata.uid} ${status?.platformID}`).sort();
}

/** The resource versions of the identity Secret and of the cloud provider's manifests, and what this release sets on Harvester. */
export async function readReferencedVersions(spec: HarvesterClusterSpec, hub: ObjectReader) {
  const request = cloudProviderRequestOf(spec);
  return {
    identity: await fetchResourceVersion(hub, secretVersions, spec.identitySecret),
    manifests:
      request && (await fetchResourceVersion(hub, configMapVersions, manifestsKeyOf(request))),
    rights: request && CLOUD_PROVIDER_RIGHTS,
    healthCheck: BALANCER_HEALTH_CHECK,
  };
}
