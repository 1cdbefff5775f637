import { KubeClient } from '../../kube/client.ts';
import { renderKubeconfig, type InlineEndpoint } from '../../kube/stored-kubeconfig.ts';
import {
  createAuthority,
  createSigningKey,
  issueAdministrator,
  issueCertificate,
  type KeyPair,
} from '../../pki/certificates.ts';
import { EGRESS_SELECTOR, KUBELET_ADDRESS_TYPE } from '../confinement/settings.ts';
import type { SandboxFolder } from '../folder.ts';
import { freePort } from '../processes/ports.ts';
import { Processes } from '../processes/processes.ts';

export interface ControlPlaneOptions {
  /** A hub runs no workloads, and so needs fewer controllers. */
  runsWorkloads: boolean;
  /** New keys are created if this is absent. */
  pki?: { ca: KeyPair; serviceAccounts: KeyPair };
  /** Host names for the API server's certificate, besides 127.0.0.1. */
  hosts?: string[];
  serviceCIDR?: string;
  runtimeConfig?: string;
}

const BASE_CONTROLLERS = [
  'namespace',
  'garbagecollector',
  'serviceaccount',
  'serviceaccount-token',
  'clusterrole-aggregation',
  'resourcequota',
  'csrsigning',
  'csrcleaner',
];
const WORKLOAD_CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'daemonset',
  'job',
  'cronjob',
  'ttl-after-finished',
  'disruption',
  'pvc-protection',
  'pv-protection',
];

/** The name of the process that runs a control plane's controller manager. */
export const controllersOf = (name: string): string => `${name}-controllers`;

const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([flag, value]) => `--${flag}=${value}`);

/** Starts a real API server and controller manager. Returns an administrator's access to them. */
export async function startControlPlane(
  folder: SandboxFolder,
  name: string,
  options: ControlPlaneOptions,
): Promise<InlineEndpoint> {
  const { etcdURL, programs } = folder.info;
  const processes = new Processes(folder);
  const { ca, serviceAccounts } = options.pki ?? {
    ca: await createAuthority(name),
    serviceAccounts: await createSigningKey(),
  };
  const [serving, admin, port] = await Promise.all([
    issueCertificate(ca, {
      commonName: 'kube-apiserver',
      hosts: ['127.0.0.1', ...(options.hosts ?? [])],
    }),
    issueAdministrator(ca),
    freePort(),
  ]);
  const endpoint = { server: `https://127.0.0.1:${port}`, ca: ca.cert, credentials: admin };
  const writeFile = (fileName: string, text: string): string =>
    folder.write(`state/${name}/${fileName}`, text);
  const caFile = writeFile('ca.crt', ca.cert);
  const signingKeyFile = writeFile('sa.key', serviceAccounts.key);

  await processes.start(name, {
    command: programs['kube-apiserver'],
    cwd: folder.root,
    args: flags({
      'etcd-servers': etcdURL,
      'etcd-prefix': `/${name}`,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
      'tls-cert-file': writeFile('serving.crt', serving.cert),
      'tls-private-key-file': writeFile('serving.key', serving.key),
      'client-ca-file': caFile,
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': writeFile('sa.pub', serviceAccounts.cert),
      'service-account-signing-key-file': signingKeyFile,
      'service-cluster-ip-range': options.serviceCIDR ?? '10.96.0.0/16',
      'authorization-mode': 'RBAC',
      'enable-bootstrap-token-auth': true,
      'allow-privileged': true,
      'runtime-config': options.runtimeConfig ?? '',
      'egress-selector-config-file': writeFile('egress.json', JSON.stringify(EGRESS_SELECTOR)),
      'kubelet-preferred-address-types': KUBELET_ADDRESS_TYPE,
      // These two features assume real machines: an address that pods can dial, and a node controller.
      'endpoint-reconciler-type': 'none',
      'disable-admission-plugins': 'TaintNodesByCondition',
    }),
  });
  await untilServing(processes, name, endpoint);

  await processes.start(controllersOf(name), {
    command: programs['kube-controller-manager'],
    args: flags({
      kubeconfig: writeFile('controllers.kubeconfig', renderKubeconfig(name, endpoint)),
      controllers: [
        ...BASE_CONTROLLERS,
        ...(options.runsWorkloads ? WORKLOAD_CONTROLLERS : []),
      ].join(),
      'service-account-private-key-file': signingKeyFile,
      'root-ca-file': caFile,
      'cluster-signing-cert-file': caFile,
      'cluster-signing-key-file': writeFile('ca.key', ca.key),
      'leader-elect': false,
      'secure-port': 0,
    }),
  });
  return endpoint;
}

export async function untilServing(
  processes: Processes,
  name: string,
  endpoint: InlineEndpoint,
): Promise<void> {
  const client = KubeClient.to(endpoint);
  await processes.untilReady(name, () => client.isReady());
  client.close();
}
