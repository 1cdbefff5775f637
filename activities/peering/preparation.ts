import { clusters, type Cluster } from '../../src/api/cluster.ts';
import { annotationOf, liqoNames, peeringMarks } from '../../src/api/liqo-names.ts';
import { liqoKinds } from '../../src/api/liqo.ts';
import type { Peer } from '../../src/api/peering-settings.ts';
import { Stalled } from '../../src/common/failures.ts';
import { crdOf } from '../../src/install/crd.ts';
import { fetchCrdOwner, untilServed } from '../../src/install/installed-crds.ts';
import { configMaps, namespaces, type ConfigMap } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { keyText } from '../../src/kube/objects.ts';
import { addressFault, withScheme } from '../../src/peering/credentials/addresses.ts';
import { defaultIdOf, idFault } from '../../src/peering/credentials/logins.ts';
import { resourcesFault } from '../../src/peering/grants/grants.ts';
import { guards } from '../../src/peering/peers/guards.ts';
import {
  CLUSTER_ID_LABEL,
  clusterIdsIn,
  runsLiqo,
  settingsOf,
} from '../../src/peering/peers/site.ts';
import type { MemberConnection } from '../members/connect.ts';

/** Gives a member an ID, the four CRDs and the limits on consumers. One that runs Liqo is only read. */
export async function prepare(
  hub: KubeClient,
  { cluster, member }: MemberConnection,
): Promise<Peer> {
  refuseBadSettings(cluster);
  const { name } = cluster.metadata;
  const { namespace, clusterID: configured } = settingsOf(cluster);
  const [isLiqos, records] = await Promise.all([runsLiqo(member), clusterIdsIn(member, cluster)]);
  const [record, second] = records;
  const found = record?.data?.CLUSTER_ID;
  const refuse = (fault: string): Stalled =>
    new Stalled('InvalidClusterID', `Cluster ${name} ${fault}`);
  if (second) {
    throw refuse(
      `has two cluster IDs, in ConfigMaps ${records.map(({ metadata }) => keyText(metadata)).join(' and ')}; delete one`,
    );
  }
  if (found && configured && found !== configured) {
    throw refuse(
      `already has the cluster ID ${found}, which can never change; take out spec.peering.clusterID`,
    );
  }
  if (isLiqos) {
    if (found) return { clusterID: found, answeredBy: 'Liqo' };
    throw refuse(
      `has Liqo's CRDs, but no cluster ID in namespace ${namespace}; set spec.peering.namespace to Liqo's, or delete those CRDs`,
    );
  }
  const id = found ?? configured ?? defaultIdOf(name);
  const fault = idFault(id);
  if (fault) {
    throw refuse(
      `has the cluster ID ${id}, which ${fault}; choose another in spec.peering.clusterID`,
    );
  }
  const twin = annotationOf(record, peeringMarks.registeredAs);
  if (twin && twin !== name && (await hub.get(clusters, { name: twin }))) {
    throw refuse(`is the same cluster as ${twin}, which peers already; use that name`);
  }

  await Promise.all([
    member.create(namespaces, { metadata: { name: namespace } }).catch(ignoring(409)),
    ...guards.map((manifest) => member.applyManifest(manifest)),
    installKinds(member),
  ]);
  // Last, since nothing is answered in a member that has no such record.
  if (twin !== name || !found) {
    await member.apply(
      configMaps,
      idRecord(id, name, record?.metadata.name ?? liqoNames.clusterId, namespace),
    );
  }
  return { clusterID: id, answeredBy: 'Slipway' };
}

const idRecord = (id: string, cluster: string, name: string, namespace: string): ConfigMap => ({
  metadata: {
    name,
    namespace,
    labels: CLUSTER_ID_LABEL,
    annotations: { [peeringMarks.registeredAs]: cluster },
  },
  data: { CLUSTER_ID: id },
});

async function installKinds(member: KubeClient): Promise<void> {
  await Promise.all(
    liqoKinds.map(async (kind) => {
      if ((await fetchCrdOwner(member, kind)) !== 'other') await member.applyManifest(crdOf(kind));
      await untilServed(member, kind);
    }),
  );
}

function refuseBadSettings(cluster: Cluster): void {
  const { offer, classes = [], apiServer } = settingsOf(cluster);
  const lists = {
    offer,
    ...Object.fromEntries(
      classes.flatMap(
        ({ defaults, max }, index) =>
          [
            [`classes[${index}].defaults`, defaults],
            [`classes[${index}].max`, max],
          ] as const,
      ),
    ),
  };
  const faults = [
    addressFault({ server: apiServer && withScheme(apiServer) }),
    ...Object.entries(lists).map(([field, resources]) => {
      const fault = resourcesFault(resources ?? {});
      return fault && `${field} ${fault}`;
    }),
  ];
  const fault = faults.find(Boolean);
  if (fault) {
    throw new Stalled(
      'InvalidSettings',
      `In spec.peering of Cluster ${cluster.metadata.name}, ${fault}`,
    );
  }
}
