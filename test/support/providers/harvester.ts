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
  secretText,
  serviceAccounts,
  services,
  volumeClaims,
} from '../../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { loopbackIdentity, startGate } from '../sandbox/gate.ts';
import { folder, unique } from '../sandbox/sandbox.ts';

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

/** A VM as the original provider makes it, with its disk and its Secret. */
export async function addOriginalVm(namespace, name) {
  const claim = {
    metadata: { name: `${name}-disk-0-abc1d` },
    spec: {
      accessModes: ['ReadWriteMany'],
      storageClassName: 'harvester-longhorn',
      resources: { requests: { storage: '1Gi' } },
    },
  };
  const secretRef = { name: `${name}-cloud-init` };
  await harvester.create(secrets, { metadata: { namespace, ...secretRef } });
  const spec = {
    domain: { memory: { guest: '4Gi' }, devices: { interfaces: [{ name: 'nic-1', bridge: {} }] } },
    networks: [{ name: 'nic-1', multus: { networkName: 'default/vlan1' } }],
    volumes: [{ name: 'cloudinitdisk', cloudInitNoCloud: { secretRef } }],
  };
  return harvester.create(virtualMachines, {
    metadata: {
      namespace,
      name,
      annotations: { 'harvesterhci.io/volumeClaimTemplates': JSON.stringify([claim]) },
    },
    spec: { running: true, template: { metadata: {}, spec } },
  });
}

/** Adds a pool of the addresses `first` to `last` of `198.19.<subnet>.0/24`, and returns its name. */
export async function addPool(subnet, [first, last], { network, allocated } = {}) {
  const at = (host) => `198.19.${subnet}.${host}`;
  const range = { subnet: `${at(0)}/24`, rangeStart: at(first), rangeEnd: at(last) };
  const { metadata } = await harvester.create(ipPools, {
    metadata: { name: unique('machines') },
    spec: { ranges: [range], selector: { network } },
    status: allocated && { total: 0, available: 0, lastAllocated: '', allocated },
  });
  return metadata.name;
}

export const allocationsIn = async (name) =>
  (await harvester.get(ipPools, { name })).status?.allocated ?? {};

/** The cards in a VM's network data. */
export async function cardsOf({ namespace, name }) {
  const secret = await harvester.get(secrets, { namespace, name: `${name}-cloud-init` });
  return Object.values(parseDocuments(secretText(secret, 'networkdata'), name)[0].ethernets);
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
