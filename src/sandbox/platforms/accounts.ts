// The parts that the sandbox's CloudAccounts have in common.
import { cloudAccounts } from '../../api/cloud-account.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { secretData, secrets } from '../../kube/builtin.ts';
import type { KubeClient } from '../../kube/client.ts';
import type { SandboxFolder } from '../folder.ts';

export const VERSIONS = ['v1.32.3', 'v1.33.4', 'v1.34.3'];

export const imageName = (version: string): string => `slipway-${version}-sandbox`;

export const credentialsOf = (account: string) => ({
  namespace: SYSTEM_NAMESPACE,
  name: `${account}-credentials`,
});

const NETWORK_PLUGIN = `apiVersion: apps/v1
kind: DaemonSet
metadata: { name: network-plugin, namespace: kube-system }
spec:
  selector: { matchLabels: { app: network-plugin } }
  template:
    metadata: { labels: { app: network-plugin } }
    spec:
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      containers:
        - name: agent
          image: example.invalid/network-plugin:1
          env: [{ name: POD_CIDR, value: "\${slipway.podCIDR}" }]
`;

export async function createAccount(
  folder: SandboxFolder,
  hub: KubeClient,
  { name, credentials, spec }: { name: string; credentials: Record<string, string>; spec: object },
): Promise<void> {
  await hub.apply(secrets, { metadata: credentialsOf(name), data: secretData(credentials) });
  await hub.applyManifest({
    apiVersion: cloudAccounts.apiVersion,
    kind: cloudAccounts.kind,
    metadata: { name },
    spec: {
      allowedNamespaces: ['*'],
      credentialsSecretRef: { name: credentialsOf(name).name },
      apiProxyURL: folder.info.proxyURL,
      images: VERSIONS.map((version) => ({ version, name: imageName(version) })),
      addons: [{ name: 'network-plugin', manifest: NETWORK_PLUGIN }],
      ...spec,
    },
  });
}
