// The objects that kubeadm creates in a cluster, limited to those that Slipway or the simulator reads.
import { z } from 'zod';
import { bindingsFor, coreDnsFor, KUBEADM_CONFIG } from '../../../clusters/kubeadm/upgrade.ts';
import { required } from '../../../common/failures.ts';
import { isOlder, minorOf } from '../../../common/versions.ts';
import {
  clusterRoleBindings,
  configMaps,
  daemonSets,
  deployments,
  pods,
} from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { MIRROR_POD } from '../../../kube/drain.ts';
import { parseDocuments, toYaml } from '../../../kube/yaml.ts';
import type { Init } from '../boot-data.ts';

const namespace = 'kube-system';
const STATIC_PODS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

const storedConfiguration = z.object({
  kubernetesVersion: z.string(),
  certificateValidityPeriod: z.string().regex(/^\d+h/).optional(),
});

const container = (name: string, tag: string) => ({
  name,
  image: `example.invalid/${name}:${tag}`,
});

function workload(name: string, tag: string) {
  const labels = { 'k8s-app': name };
  return {
    metadata: { namespace, name },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container(name, tag)] } },
    },
  };
}

const KUBELET_CLIENT = 'kube-apiserver-kubelet-client';
/** From these versions on, kubeadm leaves the administrators' group out of the API server's certificate for kubelets. */
const FIRST_WITHOUT_GROUP = ['v1.33.12', 'v1.34.8', 'v1.35.5', 'v1.36.1'];

const needsKubeletBinding = (version: string): boolean =>
  minorOf(version) >= 37 ||
  FIRST_WITHOUT_GROUP.some(
    (first) => minorOf(first) === minorOf(version) && !isOlder(version, first),
  );

/** Whether a kubelet would accept calls from the API servers of all these versions. */
export async function mayReachKubelets(cluster: KubeClient, versions: string[]): Promise<boolean> {
  if (!versions.some(needsKubeletBinding)) return true;
  const resourceAttributes = { verb: 'create', resource: 'nodes', subresource: 'proxy' };
  const { status } = await cluster.send<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    body: { spec: { user: KUBELET_CLIENT, resourceAttributes } },
  });
  return status.allowed;
}

export async function uploadConfiguration(
  cluster: KubeClient,
  { clusterConfiguration }: Init,
): Promise<void> {
  await cluster.apply(configMaps, {
    metadata: KUBEADM_CONFIG,
    data: { ClusterConfiguration: toYaml(clusterConfiguration) },
  });
}

export async function uploadInit(cluster: KubeClient, init: Init): Promise<void> {
  const { kubernetesVersion: version } = init;
  await uploadConfiguration(cluster, init);
  if (needsKubeletBinding(version)) {
    for (const binding of bindingsFor(version)) await cluster.create(clusterRoleBindings, binding);
  }
  await cluster.create(daemonSets, workload('kube-proxy', version));
  await cluster.create(deployments, workload('coredns', coreDnsFor(version, []) ?? 'v1.8.6'));
}

export async function downloadConfiguration(
  cluster: KubeClient,
): Promise<{ version: string; certificateLifetimeMs?: number }> {
  const { data } = (await cluster.get(configMaps, KUBEADM_CONFIG)) ?? {};
  const stored = storedConfiguration.parse(
    parseDocuments(
      required(data?.ClusterConfiguration, "kubeadm's ClusterConfiguration"),
      KUBEADM_CONFIG.name,
    )[0],
  );
  const period = stored.certificateValidityPeriod;
  const hours = period && Number.parseInt(period, 10);
  return {
    version: stored.kubernetesVersion,
    certificateLifetimeMs: hours ? hours * 3_600_000 : undefined,
  };
}

export async function mirrorStaticPods(
  cluster: KubeClient,
  nodeName: string,
  version: string,
): Promise<void> {
  for (const component of STATIC_PODS) {
    await cluster.create(pods, {
      metadata: {
        namespace,
        name: `${component}-${nodeName}`,
        labels: { component, tier: 'control-plane' },
        annotations: { [MIRROR_POD]: component },
      },
      spec: { nodeName, hostNetwork: true, containers: [container(component, version)] },
    });
  }
}
