import {
  HARVESTER_DEPLOYMENT,
  ipPools,
  keyPairs,
  vmImages,
  vmNetworks,
} from '../../../activities/providers/harvester/resources.ts';
import { harvesterClusterTemplates } from '../../api/harvester-cluster.ts';
import { harvesterMachineTemplates } from '../../api/harvester-machine.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { untilServed } from '../../install/installed-crds.ts';
import { deployments, namespaces, services, storageClasses } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { renderKubeconfig } from '../../kube/stored-kubeconfig.ts';
import { startControlPlane } from '../clusters/control-plane.ts';
import { addNode } from '../clusters/nodes.ts';
import type { SandboxFolder } from '../folder.ts';
import { Processes } from '../processes/processes.ts';
import { createAccount, credentialsOf, imageName, VERSIONS } from './accounts.ts';
import { HARVESTER_KINDS, harvesterApi } from './harvester-api.ts';

const NAMESPACE = 'default';
const PUBLIC_KEY =
  'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA sandbox';
const LONGHORN = { provisioner: 'driver.longhorn.io', parameters: { migratable: 'true' } };
const IMAGE_BYTES = 3.5 * 1024 ** 3;

/** Starts an API server with Harvester's kinds, and with what an administrator would have prepared. */
export async function startHarvester(folder: SandboxFolder): Promise<void> {
  const endpoint = await startControlPlane(folder, 'harvester', { runsWorkloads: true });
  folder.write('harvester.kubeconfig', renderKubeconfig('harvester', endpoint));
  const client = KubeClient.to(endpoint);
  for (const manifest of harvesterApi) await client.applyManifest(manifest);
  await addPlatform(client);
  for (const kind of HARVESTER_KINDS) await untilServed(client, kind);

  const named = (name: string) => ({ namespace: NAMESPACE, name });
  await client.create(keyPairs, { metadata: named('sandbox'), spec: { publicKey: PUBLIC_KEY } });
  for (const network of ['vlan1', 'vlan2']) {
    await client.create(vmNetworks, { metadata: named(network) });
  }
  await client.create(ipPools, {
    metadata: { name: 'sandbox' },
    spec: { ranges: [{ subnet: '203.0.113.0/25' }], selector: { network: `${NAMESPACE}/vlan1` } },
  });
  for (const version of VERSIONS) {
    await addImage(client, `image-${version.replaceAll(/\D/g, '')}`, imageName(version));
  }
  client.close();
}

/** As on Harvester, the name of the image's storage class cannot be guessed from the image's name. */
export async function addImage(
  client: KubeClient,
  name: string,
  displayName: string,
  labels?: Record<string, string>,
): Promise<void> {
  const storageClassName = `lh-${crypto.randomUUID()}`;
  await client.create(storageClasses, {
    metadata: { name: storageClassName },
    ...LONGHORN,
  });
  await client.create(vmImages, {
    metadata: { namespace: NAMESPACE, name, labels },
    spec: { displayName, sourceType: 'upload' },
    status: {
      storageClassName,
      virtualSize: IMAGE_BYTES,
      progress: 100,
      conditions: [{ type: 'Imported', status: 'True' }],
    },
  });
}

/** Creates the objects that every Harvester installation has. */
async function addPlatform(client: KubeClient): Promise<void> {
  for (const zone of ['a', 'b']) {
    await addNode(client, {
      name: `host-${zone}`,
      labels: { 'topology.kubernetes.io/zone': `zone-${zone}` },
    });
  }
  await client.create(storageClasses, {
    metadata: { name: 'harvester-longhorn' },
    ...LONGHORN,
  });
  await client.create(namespaces, { metadata: { name: HARVESTER_DEPLOYMENT.namespace } });
  const labels = { app: 'harvester' };
  await client.create(deployments, {
    metadata: HARVESTER_DEPLOYMENT,
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { containers: [{ name: 'api', image: 'example.invalid/harvester:1' }] },
      },
    },
  });
  await client.create(services, {
    metadata: {
      namespace: 'kube-system',
      name: 'ingress-expose',
      annotations: { 'kube-vip.io/loadbalancerIPs': '198.51.100.2' },
    },
    spec: { ports: [{ port: 443 }] },
  });
}

/** Harvester counts as available once the simulator has started the Pod of its Deployment. */
export async function untilHarvesterIsAvailable(folder: SandboxFolder): Promise<void> {
  const client = folder.client('harvester');
  const isAvailable = async () =>
    (await client.get(deployments, HARVESTER_DEPLOYMENT))?.status?.availableReplicas;
  await new Processes(folder).untilReady('simulator', isAvailable);
  client.close();
}

export async function createHarvesterAccount(
  folder: SandboxFolder,
  hub: KubeClient,
): Promise<void> {
  const metadata = { namespace: SYSTEM_NAMESPACE, name: 'sandbox' };
  await hub.create(harvesterClusterTemplates, {
    metadata,
    spec: {
      template: {
        spec: {
          identitySecret: credentialsOf('harvester'),
          targetNamespace: NAMESPACE,
          loadBalancerConfig: { ipamType: 'dhcp' },
        },
      },
    },
  });
  const machine = {
    cpu: 2,
    memory: '4Gi',
    sshUser: 'ubuntu',
    sshKeyPair: 'sandbox',
    networks: ['vlan1'],
    volumes: [{ volumeType: 'image', volumeSize: '20Gi' }],
  };
  await hub.create(harvesterMachineTemplates, { metadata, spec: { template: { spec: machine } } });
  await createAccount(folder, hub, {
    name: 'harvester',
    credentials: { kubeconfig: folder.read('harvester.kubeconfig') },
    spec: {
      provider: 'Harvester',
      registration: { cloudArea: 'private' },
      harvester: {
        clusterTemplate: metadata.name,
        masterTemplate: metadata.name,
        workerTemplate: metadata.name,
      },
    },
  });
}
