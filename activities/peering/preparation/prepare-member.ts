import { clusters } from '../../../src/api/cluster.ts';
import { annotationOf, liqoNames, peeringMarks } from '../../../src/api/liqo-names.ts';
import { liqoKinds } from '../../../src/api/liqo.ts';
import type { Peer } from '../../../src/api/peering-settings.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { fetchCrdOwner, untilServed } from '../../../src/install/installed-crds.ts';
import { configMaps, namespaces } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { fetchLiqoVersion } from '../../../src/peering/peers/liqo-version.ts';
import {
  CLUSTER_ID_LABEL,
  detectLiqo,
  listClusterIdConfigMaps,
  peeringSettingsOf,
} from '../../../src/peering/peers/scope.ts';
import {
  findSettingsProblem,
  findVersionProblem,
  resolvePeer,
} from '../../../src/peering/preparation/checks.ts';
import { providerManifests } from '../../../src/peering/preparation/provider-manifests.ts';
import type { MemberConnection } from '../../members/connect.ts';
import { stallOn } from '../common/problems.ts';

/** Gives a member a cluster ID, Liqo's four CRDs, and the roles and policies for consumers. A member that runs Liqo is only read. */
export async function prepareMember(
  hub: KubeClient,
  { cluster, member }: MemberConnection,
): Promise<Peer> {
  stallOn(findSettingsProblem(cluster));
  const [runsLiqo, idConfigMaps] = await Promise.all([
    detectLiqo(member),
    listClusterIdConfigMaps(member, cluster),
  ]);
  const peer = resolvePeer(cluster, { idConfigMaps, runsLiqo });
  if ('reason' in peer) throw new Stalled(peer.reason, peer.message);
  if (peer.answeredBy === 'Liqo') {
    return { ...peer, liqoVersion: await fetchLiqoVersion(member, cluster) };
  }
  stallOn(findVersionProblem(cluster, await member.version()));

  const { name } = cluster.metadata;
  const { namespace } = peeringSettingsOf(cluster);
  const [idConfigMap] = idConfigMaps;
  const registeredAs = annotationOf(idConfigMap, peeringMarks.registeredAs);
  if (registeredAs && registeredAs !== name && (await hub.get(clusters, { name: registeredAs }))) {
    throw new Stalled(
      'InvalidClusterID',
      `Cluster ${name} is the same cluster as ${registeredAs}, which peers already; use that name`,
    );
  }

  await Promise.all([
    member.create(namespaces, { metadata: { name: namespace } }).catch(ignoring(409)),
    ...providerManifests.map((manifest) => member.applyManifest(manifest)),
    installLiqoCrds(member),
  ]);
  // This comes last, because Slipway starts to answer in a member as soon as this ConfigMap exists.
  if (registeredAs !== name || !idConfigMap?.data?.CLUSTER_ID) {
    await member.apply(configMaps, {
      metadata: {
        name: idConfigMap?.metadata.name ?? liqoNames.clusterId,
        namespace,
        labels: CLUSTER_ID_LABEL,
        annotations: { [peeringMarks.registeredAs]: name },
      },
      data: { CLUSTER_ID: peer.clusterID },
    });
  }
  return peer;
}

async function installLiqoCrds(member: KubeClient): Promise<void> {
  await Promise.all(
    liqoKinds.map(async (kind) => {
      if ((await fetchCrdOwner(member, kind)) !== 'other') await member.applyManifest(crdOf(kind));
      await untilServed(member, kind);
    }),
  );
}
