import { Agent, fetch } from 'undici';
import { clusterRoles } from '../../../activities/providers/harvester/cloud-provider-rights.ts';
import {
  ipPools,
  loadBalancers,
  virtualMachines,
} from '../../../activities/providers/harvester/resources.ts';
import { omit } from '../../../src/common/json.ts';
import {
  clusterRoleBindings,
  roleBindings,
  secrets,
  serviceAccounts,
  services,
  volumeClaims,
} from '../../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { loopbackIdentity, startGate } from '../sandbox/gate.ts';
import { folder } from '../sandbox/sandbox.ts';

export const harvester = folder.client('harvester');

export const IMAGE = 'default/slipway-v1.34.3-sandbox';

export const machineSpec = (more) => ({
  cpu: 2,
  memory: '4Gi',
  sshUser: 'ubuntu',
  sshKeyPair: 'default/sandbox',
  networks: ['default/vlan1'],
  volumes: [{ volumeType: 'image', imageName: IMAGE, volumeSize: '20Gi' }],
  ...more,
});

const { server, ca, credentials } = harvester.endpoint;
const dispatcher = new Agent({ connect: { ca, cert: credentials.cert, key: credentials.key } });
const RESOURCE =
  /^\/(?:api\/v1|apis\/[^/]+\/[^/]+)(?:\/namespaces\/[^/]+(?=\/))?\/([^/?]+)(?:\/([^/?]+))?/;

const strictly = (path, method) =>
  ['PATCH', 'PUT'].includes(method) && !path.includes('?')
    ? `${path}?fieldValidation=Strict`
    : path;

/** The gate's actions look like `POST virtualmachines`. Its `kubeconfig` reaches Harvester through the gate. */
export async function startHarvesterGate() {
  const gate = await startGate({
    tls: true,
    read({ method, url }, body) {
      const [, plural, name] = RESOURCE.exec(url) ?? [];
      return {
        action: `${method} ${plural}`,
        input: { name, url, body: body ? JSON.parse(body) : undefined },
      };
    },
    send: ({ path, headers, ...request }) =>
      fetch(server + strictly(path, request.method), {
        ...request,
        headers: omit(headers, 'authorization'),
        dispatcher,
      }),
  });
  const endpoint = {
    server: gate.url,
    ca: (await loopbackIdentity()).ca,
    credentials: { token: 'token-of-the-gate' },
  };
  // The context, the cluster and the user need not share a name.
  return {
    ...gate,
    kubeconfig: renderKubeconfig('harvester', endpoint, { name: 'through-the-gate' }),
  };
}

export const harvesterError = (code, message = 'Injected by a test.') =>
  Response.json({ kind: 'Status', code, message }, { status: code });

/** Lists the objects in a target namespace, and the cluster-wide ones whose names start with `prefix`, with or without Slipway's labels. */
export async function listHarvesterObjects(namespace, prefix = namespace) {
  const namesOf = async (resource) =>
    (await harvester.list(resource, { namespace }))
      .map(({ metadata }) => metadata.name)
      .filter((name) =>
        resource.namespaced ? !['default', 'kubernetes'].includes(name) : name.startsWith(prefix),
      )
      .map((name) => `${resource.kind} ${name}`);
  const kinds = [
    virtualMachines,
    volumeClaims,
    secrets,
    loadBalancers,
    services,
    serviceAccounts,
    roleBindings,
    ipPools,
    clusterRoles,
    clusterRoleBindings,
  ];
  return (await Promise.all(kinds.map(namesOf))).flat();
}

export const CLOUD_PROVIDER_MANIFESTS = `# The storage driver
apiVersion: v1
kind: ConfigMap
metadata: { name: csi, namespace: kube-system }
---
apiVersion: v1
kind: Secret
metadata: { name: cloud-config, namespace: kube-system }
stringData: { cloud-config: to be filled in, other: kept }
`;

export const cloudProviderRequest = (namespace) => ({
  manifestsConfigMapNamespace: namespace,
  manifestsConfigMapName: 'addons',
  manifestsConfigMapKey: 'manifests.yaml',
  cloudConfigCredentialsSecretName: 'cloud-config',
  cloudConfigCredentialsSecretKey: 'cloud-config',
});
