// The Deployment that runs cluster-autoscaler on the hub.
import {
  AUTOSCALER_GROUP,
  AUTOSCALER_NAME,
  autoscalerNamespaceOf,
  type AutoscalerStatus,
} from '../../api/autoscaler.ts';
import { KUBECONFIG_KEY, markOf } from '../../api/names.ts';
import type { deployments } from '../../kube/builtin.ts';

type Deployment = NonNullable<typeof deployments.object>;

export type DeploymentHealth = Pick<AutoscalerStatus, 'state' | 'message'>;

export interface DeploymentOptions {
  /** The cluster's `spec.id`. */
  id: string;
  image: string;
  joinTimeoutSeconds: number;
  /** The keys of the taints that a new Node has until an agent removes them. */
  startupTaints?: readonly string[];
  /** The autoscaler reads its kubeconfig only once, so a new one must restart it. */
  kubeconfigDigest: string;
}

const KUBECONFIG_FOLDER = '/etc/member';
const PORT = 8085;
/** For what comes before a machine boots: the workflow's start, and the launch. */
const LAUNCH_SECONDS = 300;

export function autoscalerDeployment(options: DeploymentOptions): Deployment {
  const { image, joinTimeoutSeconds, startupTaints = [], kubeconfigDigest } = options;
  const namespace = autoscalerNamespaceOf(options);
  const labels = { 'app.kubernetes.io/name': AUTOSCALER_NAME, ...markOf(options) };
  const args = [
    '--cloud-provider=clusterapi',
    `--kubeconfig=${KUBECONFIG_FOLDER}/${KUBECONFIG_KEY}`,
    // With this, and no --cloud-config, it reaches the hub as the Pod's ServiceAccount.
    '--clusterapi-cloud-config-authoritative',
    `--node-group-auto-discovery=clusterapi:namespace=${namespace}`,
    // A machine has the join timeout to join, and as long again to become healthy. Slipway is to give up first.
    `--max-node-provision-time=${2 * joinTimeoutSeconds + LAUNCH_SECONDS}s`,
    // By default it remembers a group's last Node for years, and would miss a change of an empty pool.
    '--node-info-cache-expire-time=10m',
    '--balance-similar-node-groups',
    '--expander=least-waste',
    '--cordon-node-before-terminating',
    // It then takes such a Node for one that is still starting. The newer name of this flag is unknown before v1.29.
    ...startupTaints.map((key) => `--ignore-taint=${key}`),
    `--address=:${PORT}`,
  ];
  const container = {
    name: AUTOSCALER_NAME,
    image,
    command: ['/cluster-autoscaler'],
    args,
    env: [{ name: 'CAPI_GROUP', value: AUTOSCALER_GROUP }],
    ports: [{ name: 'http', containerPort: PORT }],
    livenessProbe: { httpGet: { path: '/health-check', port: 'http' } },
    resources: { requests: { cpu: '100m', memory: '300Mi' }, limits: { cpu: '1', memory: '2Gi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    volumeMounts: [{ name: 'member', mountPath: KUBECONFIG_FOLDER, readOnly: true }],
  };
  return {
    metadata: { namespace, name: AUTOSCALER_NAME, labels },
    spec: {
      replicas: 1,
      strategy: { type: 'Recreate' },
      // It has no readiness check, and one that cannot start exits within seconds.
      minReadySeconds: 30,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels, annotations: { 'slipway.dev/kubeconfig-digest': kubeconfigDigest } },
        spec: {
          serviceAccountName: AUTOSCALER_NAME,
          // The image names its own user, so OpenShift is free to assign another.
          securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
          containers: [container],
          volumes: [{ name: 'member', secret: { secretName: AUTOSCALER_NAME } }],
        },
      },
    },
  };
}

export function deploymentHealthOf({ metadata, status = {} }: Deployment): DeploymentHealth {
  if (status.observedGeneration !== metadata.generation) return { state: 'Starting' };
  const conditionOf = (type: string) => status.conditions?.find((each) => each.type === type);
  const refusal = conditionOf('ReplicaFailure');
  if (refusal?.status === 'True') {
    return { state: 'Failing', message: `the hub refuses its Pod: ${refusal.message}` };
  }
  if (status.availableReplicas && status.updatedReplicas) return { state: 'Running' };
  // Either the rollout has timed out, or it was complete and the Pod has stopped since.
  const progress = conditionOf('Progressing');
  if (progress?.status !== 'False' && progress?.reason !== 'NewReplicaSetAvailable') {
    return { state: 'Starting' };
  }
  return {
    state: 'Failing',
    message: `its Pod is not running; an administrator can find the cause with "kubectl describe pods -n ${metadata.namespace}"`,
  };
}
