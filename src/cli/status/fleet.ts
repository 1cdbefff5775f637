import { applications } from '../../api/application.ts';
import { clusterClaims } from '../../api/cluster-claim.ts';
import { clusterUpdateClaims } from '../../api/cluster-update-claim.ts';
import { clusters, stateOf } from '../../api/cluster.ts';
import { distributions } from '../../api/distribution.ts';
import { fleetUpgrades } from '../../api/fleet-upgrade.ts';
import type { Kind } from '../../api/kind.ts';
import { peerings } from '../../api/peering.ts';
import { provisionedClusters } from '../../api/provisioned-cluster.ts';
import { reportFromConditions } from '../../api/status.ts';
import { truncate } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode, ignoring } from '../../kube/errors.ts';
import { keyText, type KubeObject } from '../../kube/objects.ts';
import { contentKindOf, shortVersion } from '../delivery/source-view.ts';
import { joinPresent, table } from '../terminal/output.ts';
import type { View } from '../terminal/show.ts';

interface Entry {
  name: string;
  namespace?: string;
  message?: string;
  [column: string]: string | number | undefined;
}

const MESSAGE_WIDTH = 110;

/**
 * Lists `namespace.given`, or else every namespace. A caller who may not do that is shown
 * `namespace.fallback`.
 */
export async function fetchFleetView(
  hub: KubeClient,
  namespace: { given?: string; fallback: string },
): Promise<View> {
  const list = async <T extends KubeObject>(kind: Kind<T>): Promise<T[]> => {
    try {
      return await hub.list(kind, { namespace: namespace.given });
    } catch (error) {
      if (hasCode(error, 404)) {
        throw new Error(
          `the hub does not serve ${kind.plural}; check the context, or run "slipway install"`,
        );
      }
      if (!hasCode(error, 403)) throw error;
      return (await hub.list(kind, { namespace: namespace.fallback }).catch(ignoring(403))) ?? [];
    }
  };
  const [members, claims, deliveries, workloads, peered, updates, upgrades, built] =
    await Promise.all([
      list(clusters),
      list(clusterClaims),
      list(distributions),
      list(applications),
      list(peerings),
      list(clusterUpdateClaims),
      list(fleetUpgrades),
      list(provisionedClusters),
    ]);

  const data = {
    clusters: members.map((cluster) => ({
      name: cluster.metadata.name,
      state: stateOf(cluster),
      region: cluster.spec?.region,
      version: cluster.status?.kubernetesVersion,
      nodes: cluster.status?.readyNodeCount,
      message: cluster.status?.message,
    })),
    claims: claims.map(({ metadata: { name, namespace: within }, spec, status }) => ({
      namespace: within,
      name,
      phase: status?.phase,
      provider: spec.provider,
      version:
        built.find((each) => each.metadata.namespace === within && each.spec.claim.name === name)
          ?.status?.version ?? spec.version,
      message: status?.message,
    })),
    updateClaims: updates.map(({ metadata: { name, namespace: within }, spec, status }) => ({
      namespace: within,
      name,
      phase: status?.phase,
      cluster: spec.clusterName,
      message: status?.message,
    })),
    fleetUpgrades: upgrades.map(({ metadata: { name }, spec, status }) => ({
      name,
      phase: status?.phase,
      version: spec.version,
      message: status?.message,
    })),
    distributions: deliveries.map((distribution) => ({
      namespace: distribution.metadata.namespace,
      name: distribution.metadata.name,
      phase: distribution.status?.phase,
      kind: contentKindOf(distribution),
      version: shortVersion(distribution.status?.source?.version),
      message: distribution.status?.message,
    })),
    applications: workloads.map(({ metadata: { name, namespace: within }, status }) => ({
      namespace: within,
      name,
      phase: status?.phase,
      clusters: status?.clusters?.length,
      message: status?.message,
    })),
    peerings: peered.map(({ metadata: { name }, spec: { consumer, provider }, status }) => ({
      name,
      consumer,
      provider,
      state: reportFromConditions(status?.conditions)?.state,
      message: status?.message,
    })),
  };
  const sections = [
    section('CLUSTER', data.clusters),
    section('CLAIM', data.claims),
    section('UPDATE CLAIM', data.updateClaims),
    section('FLEET UPGRADE', data.fleetUpgrades),
    section('DISTRIBUTION', data.distributions),
    section('APPLICATION', data.applications),
    section('PEERING', data.peerings),
  ];
  return {
    data,
    text:
      joinPresent(sections, '\n\n') ||
      'There are no clusters, claims, Distributions or Applications that you can see',
  };
}

/** A table whose first column is headed `title`. The other headings are the entries' keys. */
function section(title: string, entries: Entry[]): string {
  const rows = entries.map(({ name, namespace, message, ...columns }) => ({
    [title]: keyText({ name, namespace }),
    ...columns,
    message: truncate(message ?? '', MESSAGE_WIDTH),
  }));
  const [first] = rows;
  if (!first) return '';
  const headings = Object.keys(first).map((key) => key.toUpperCase());
  return table([headings, ...rows.map((row) => Object.values(row))]);
}
