// Slipway upgrades by joining new machines, and never runs `kubeadm upgrade`. These are the changes
// to a cluster that the command would have made.
import {
  asRecord,
  isRecord,
  omit,
  omitAt,
  recordsIn,
  valueAt,
  type JsonObject,
} from '../../common/json.ts';
import { minorOf, newestOf } from '../../common/versions.ts';
import type { clusterRoleBindings, Node } from '../../kube/builtin.ts';
import { RBAC } from '../../runtime/rbac.ts';
import { FIRST_V1BETA4_MINOR } from './configuration.ts';

/** The ConfigMap from which every joining machine reads the ClusterConfiguration. */
export const KUBEADM_CONFIG = { namespace: 'kube-system', name: 'kubeadm-config' };

/** Without this feature gate, a new master's kubelet may be sent to an older API server, and never start. */
const LOCAL_KUBELET = { gate: 'ControlPlaneKubeletLocalMode', from: 31, to: 35 };

/** The stored ClusterConfiguration, as the kubeadm of `version` needs it. */
export function configurationFor(stored: JsonObject, version: string): JsonObject {
  const minor = minorOf(version);
  const isV1beta4 = minor >= FIRST_V1BETA4_MINOR;
  const converted = (component: unknown): unknown => {
    if (!isRecord(component) || !component.extraArgs) return component;
    const { extraArgs } = component;
    const list = isRecord(extraArgs)
      ? Object.entries(extraArgs).map(([name, value]) => ({ name, value }))
      : recordsIn(extraArgs);
    return {
      ...component,
      extraArgs: isV1beta4
        ? list
        : Object.fromEntries(list.map(({ name, value }) => [String(name), value])),
    };
  };
  const { gate, from, to } = LOCAL_KUBELET;
  const configuration = {
    ...stored,
    apiVersion: `kubeadm.k8s.io/${isV1beta4 ? 'v1beta4' : 'v1beta3'}`,
    kubernetesVersion: version,
    apiServer: converted(stored.apiServer),
    controllerManager: converted(stored.controllerManager),
    scheduler: converted(stored.scheduler),
    etcd: stored.etcd && {
      ...asRecord(stored.etcd),
      local: converted(valueAt(stored, 'etcd', 'local')),
    },
    featureGates: {
      ...omit(asRecord(stored.featureGates), gate),
      ...(minor >= from && minor <= to && { [gate]: true }),
    },
  };
  return isV1beta4 ? omitAt(configuration, ['apiServer'], 'timeoutForControlPlane') : configuration;
}

type ClusterRoleBinding = NonNullable<typeof clusterRoleBindings.object>;

const BINDINGS = [
  {
    since: 29,
    name: 'kubeadm:cluster-admins',
    role: 'cluster-admin',
    kind: 'Group',
    subject: 'kubeadm:cluster-admins',
  },
  {
    // kubeadm needs it from v1.37, and from the patches v1.33.12, v1.34.8, v1.35.5 and v1.36.1. Before
    // those, this user is an administrator by its group, so the binding grants nothing new.
    since: 0,
    name: 'kubeadm:apiserver-kubelet-client',
    role: 'system:kubelet-api-admin',
    kind: 'User',
    subject: 'kube-apiserver-kubelet-client',
  },
];

/** The bindings that a master of this version needs, and that an older `kubeadm init` did not create. */
export function bindingsFor(version: string): ClusterRoleBinding[] {
  return BINDINGS.filter(({ since }) => minorOf(version) >= since).map(
    ({ name, role, kind, subject }) => ({
      metadata: { name },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: role },
      subjects: [{ apiGroup: RBAC, kind, name: subject }],
    }),
  );
}

/** The CoreDNS that kubeadm installs, by Kubernetes' minor version. */
const COREDNS: Record<number, string> = {
  25: 'v1.9.3',
  26: 'v1.9.3',
  27: 'v1.10.1',
  28: 'v1.10.1',
  29: 'v1.11.1',
  30: 'v1.11.3',
  31: 'v1.11.3',
  32: 'v1.11.3',
  33: 'v1.12.0',
  34: 'v1.12.1',
  35: 'v1.13.1',
  36: 'v1.14.2',
  37: 'v1.14.6',
};

const COREDNS_IMAGE = /\/coredns:(v1\.\d+\.\d+)$/;

/**
 * A version that is newer than the table gets the CoreDNS that its masters have: kubeadm pulls that
 * image to each master, whether or not it installs it.
 */
export function coreDnsFor(version: string, masters: readonly Node[]): string | undefined {
  const pulled = masters
    .flatMap(({ status }) => status?.images ?? [])
    .flatMap(({ names }) => names ?? [])
    .flatMap((name) => COREDNS_IMAGE.exec(name)?.[1] ?? []);
  return COREDNS[minorOf(version)] ?? newestOf(pulled);
}

const DEPRECATED_REQUESTS = /^apiserver_requested_deprecated_apis\{.*\} 1$/gm;

/** The APIs that clients have requested, according to an API server's metrics, and that `version` does not serve. */
export function removedApisIn(metrics: string, version: string): string[] {
  return [...metrics.matchAll(DEPRECATED_REQUESTS)].flatMap(([line]) => {
    const label = (name: string): string | undefined =>
      new RegExp(`[{,]${name}="([^"]*)"`).exec(line)?.[1];
    const removedIn = label('removed_release');
    if (!removedIn || minorOf(removedIn) > minorOf(version)) return [];
    // The core group has an empty name.
    return [[label('resource'), label('version'), label('group')].filter(Boolean).join('.')];
  });
}
