// The checks that a member must pass before Slipway prepares it for peering.
import type { Cluster } from '../../api/cluster.ts';
import type { Peer } from '../../api/peering-settings.ts';
import type { Problem } from '../../common/failures.ts';
import { isOlder } from '../../common/versions.ts';
import type { ConfigMap } from '../../kube/builtin.ts';
import { keyText } from '../../kube/objects.ts';
import { whyInvalidAddress, withScheme } from '../credentials/addresses.ts';
import { whyInvalidClusterId } from '../credentials/cluster-ids.ts';
import { defaultClusterIdOf } from '../credentials/principals.ts';
import { whyInvalidResources } from '../grants/resources.ts';
import { peeringSettingsOf } from '../peers/scope.ts';

/** The first release that serves ValidatingAdmissionPolicies by default. */
const OLDEST_KUBERNETES = '1.30';

export function findVersionProblem({ metadata }: Cluster, version: string): Problem | undefined {
  if (!isOlder(version, OLDEST_KUBERNETES)) return undefined;
  return {
    reason: 'UnsupportedVersion',
    message: `Cluster ${metadata.name} runs Kubernetes ${version}, and peering needs ${OLDEST_KUBERNETES} or later for its admission policies; upgrade the cluster, then run "slipway retry"`,
  };
}

export function findSettingsProblem(cluster: Cluster): Problem | undefined {
  const { offer, classes = [], apiServer } = peeringSettingsOf(cluster);
  const problem = (flaw: string): Problem => ({
    reason: 'InvalidSettings',
    message: `In spec.peering of Cluster ${cluster.metadata.name}, ${flaw}`,
  });
  const addressFlaw = whyInvalidAddress({ server: apiServer && withScheme(apiServer) });
  if (addressFlaw) return problem(addressFlaw);

  const resourceLists = [
    { field: 'offer', list: offer },
    ...classes.flatMap(({ defaults, max }, index) => [
      { field: `classes[${index}].defaults`, list: defaults },
      { field: `classes[${index}].max`, list: max },
    ]),
  ];
  for (const { field, list } of resourceLists) {
    const flaw = list && whyInvalidResources(list);
    if (flaw) return problem(`${field} ${flaw}`);
  }
  return undefined;
}

/** Decides the member's cluster ID, and whether Slipway or Liqo answers Liqo's kinds there. */
export function resolvePeer(
  cluster: Cluster,
  { idConfigMaps, runsLiqo }: { idConfigMaps: ConfigMap[]; runsLiqo: boolean },
): Peer | Problem {
  const { name } = cluster.metadata;
  const { namespace, clusterID: configured } = peeringSettingsOf(cluster);
  const stored = idConfigMaps[0]?.data?.CLUSTER_ID;
  const problem = (flaw: string): Problem => ({
    reason: 'InvalidClusterID',
    message: `Cluster ${name} ${flaw}`,
  });
  if (idConfigMaps.length > 1) {
    const names = idConfigMaps.map(({ metadata }) => keyText(metadata)).join(' and ');
    return problem(`has two cluster IDs, in ConfigMaps ${names}; delete one of them`);
  }
  if (stored && configured && stored !== configured) {
    return problem(
      `already has the cluster ID ${stored}, which can never change; remove spec.peering.clusterID`,
    );
  }
  if (runsLiqo) {
    if (stored) return { clusterID: stored, answeredBy: 'Liqo' };
    return problem(
      `has Liqo's CRDs, but no cluster ID in namespace ${namespace}; set spec.peering.namespace to Liqo's namespace, or delete those CRDs`,
    );
  }
  const clusterID = stored ?? configured ?? defaultClusterIdOf(name);
  const flaw = whyInvalidClusterId(clusterID);
  return flaw
    ? problem(
        `has the cluster ID ${clusterID}, which ${flaw}; choose another in spec.peering.clusterID`,
      )
    : { clusterID, answeredBy: 'Slipway' };
}
