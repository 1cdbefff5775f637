import { API_PORT } from '../../../src/api/names.ts';
import type { BootSpec, BootAdditions } from '../../../src/clusters/kubeadm/configuration.ts';
import { minorOf } from '../../../src/common/versions.ts';
import { toYaml } from '../../../src/kube/yaml.ts';

export const KUBE_VIP = { name: 'kube-vip', namespace: 'kube-system' };
export const RENEW_DEADLINE_SECONDS = 10;
export const RETRY_SECONDS = 2;

const MANIFEST = '/etc/kubernetes/manifests/kube-vip.yaml';
/** This file is moved into place later. It must be on the same file system, but not in the kubelet's folder. */
const NEXT_MANIFEST = '/etc/kubernetes/kube-vip.next.yaml';
const HOSTS = '/etc/kubernetes/kube-vip.hosts';
const ADMIN = '/etc/kubernetes/admin.conf';
const SUPER_ADMIN = '/etc/kubernetes/super-admin.conf';
const FIRST_SUPER_ADMIN_MINOR = 29;

interface KubeVip {
  image: string;
  address: string;
  version: string;
}

/**
 * kube-vip is a static Pod on each master, and the elected Pod holds the API server's address. Since
 * Kubernetes 1.29, `kubeadm init` grants admin.conf its rights late, by a call to that address. So the
 * init node starts kube-vip with super-admin.conf.
 */
export function kubeVipAdditions(settings: KubeVip, role: BootSpec['role']): BootAdditions {
  if (role === 'worker') return {};
  const virtualAddress = settings.address;
  const file = (path: string, content: string) => ({ path, permissions: '0600', content });
  // hostAliases would not work, because a static Pod gets them only after its Node has an address.
  const hosts = file(HOSTS, '127.0.0.1 localhost kubernetes\n');
  if (role === 'master' || minorOf(settings.version) < FIRST_SUPER_ADMIN_MINOR) {
    return { virtualAddress, files: [hosts, file(MANIFEST, podManifest(settings, ADMIN))] };
  }
  return {
    virtualAddress,
    files: [
      hosts,
      file(MANIFEST, podManifest(settings, SUPER_ADMIN)),
      file(NEXT_MANIFEST, podManifest(settings, ADMIN)),
    ],
    afterKubeadm: [`mv ${NEXT_MANIFEST} ${MANIFEST}`],
  };
}

function podManifest({ image, address }: KubeVip, kubeconfig: string): string {
  const env = {
    address,
    port: String(API_PORT),
    cp_enable: 'true',
    cp_namespace: KUBE_VIP.namespace,
    vip_arp: 'true',
    vip_cidr: '32',
    vip_leaderelection: 'true',
    vip_leaseduration: '15',
    vip_renewdeadline: String(RENEW_DEADLINE_SECONDS),
    vip_retryperiod: String(RETRY_SECONDS),
  };
  const container = {
    name: 'kube-vip',
    image,
    imagePullPolicy: 'IfNotPresent',
    args: ['manager'],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    securityContext: { capabilities: { add: ['NET_ADMIN', 'NET_RAW'] } },
    volumeMounts: [
      { name: 'kubeconfig', mountPath: ADMIN, readOnly: true },
      { name: 'hosts', mountPath: '/etc/hosts', readOnly: true },
    ],
  };
  return toYaml({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: KUBE_VIP,
    spec: {
      hostNetwork: true,
      priorityClassName: 'system-node-critical',
      containers: [container],
      volumes: [
        { name: 'kubeconfig', hostPath: { path: kubeconfig, type: 'File' } },
        { name: 'hosts', hostPath: { path: HOSTS, type: 'File' } },
      ],
    },
  });
}
