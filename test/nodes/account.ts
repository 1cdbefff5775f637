import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { COREDNS_VERSION, ETCD_VERSION } from './image/container-images.ts';

const PATCHES = '/etc/kubernetes/patches';

/** kubeadm probes paths that this old etcd does not serve. */
const etcdProbes = ['startupProbe', 'livenessProbe', 'readinessProbe'].map((probe) => ({
  op: 'replace',
  path: `/spec/containers/0/${probe}/httpGet/path`,
  value: '/health',
}));

const everyMachine = {
  nodeRegistration: { imagePullPolicy: 'Never' },
  patches: { directory: PATCHES },
};

const addon = (name) => ({
  name,
  manifest: readFileSync(join(import.meta.dirname, 'addons', `${name}.yaml`), 'utf8'),
});

/** What a CloudAccount on any platform needs in order to build clusters on the farm. */
export const accountSpecFor = (farm) => ({
  apiProxyURL: farm.proxyURL,
  addons: [addon('coredns'), addon('network-plugin')],
  machines: {
    files: [{ path: `${PATCHES}/etcd+json.json`, content: JSON.stringify(etcdProbes) }],
    kubeadm: {
      initConfiguration: everyMachine,
      joinConfiguration: everyMachine,
      clusterConfiguration: {
        etcd: { local: { imageTag: `${ETCD_VERSION}-0` } },
        dns: { imageTag: `v${COREDNS_VERSION}` },
      },
      // kubeadm's default needs systemd.
      kubeletConfiguration: { cgroupDriver: 'cgroupfs' },
      // The size of the connection table is a setting of the host's.
      kubeProxyConfiguration: { conntrack: { maxPerCore: 0 } },
    },
  },
});
