import { clusters } from '../../api/cluster.ts';
import { findCondition } from '../../api/status.ts';
import { required } from '../../common/failures.ts';
import { waitFor } from '../../common/wait.ts';
import { namespaces, toBase64 } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { renderKubeconfig, type InlineEndpoint } from '../../kube/stored-kubeconfig.ts';
import { handOverLabels } from '../../members/tenancy/namespaces.ts';
import type { SandboxFolder } from '../folder.ts';
import { startControlPlane } from './control-plane.ts';
import { addNode } from './nodes.ts';

const NODES_PER_MEMBER = 2;

export async function startMember(folder: SandboxFolder, name: string): Promise<InlineEndpoint> {
  const endpoint = await startControlPlane(folder, name, { runsWorkloads: true });
  folder.write(`members/${name}.kubeconfig`, renderKubeconfig(name, endpoint));
  const member = KubeClient.to(endpoint);
  for (let index = 1; index <= NODES_PER_MEMBER; index++) {
    await addNode(member, { name: `${name}-node-${index}` });
  }
  // The examples are applied in the hub's namespace `default`.
  await member.apply(namespaces, {
    metadata: { name: 'default', labels: handOverLabels('default') },
  });
  member.close();
  return endpoint;
}

/** Registers and approves the member that `startMember` started, and waits until it is Ready. */
export async function registerMember(
  hub: KubeClient,
  name: string,
  region: string,
  endpoint: InlineEndpoint,
): Promise<void> {
  const { server, ca, credentials } = endpoint;
  const member = KubeClient.to(endpoint);
  const id = (await member.get(namespaces, { name: 'kube-system' }))?.metadata.uid;
  member.close();
  const access = {
    apiServer: server,
    caData: toBase64(required(ca, `the CA of ${name}`)),
    certData: toBase64(required(credentials.cert, `the client certificate of ${name}`)),
    keyData: toBase64(required(credentials.key, `the client key of ${name}`)),
  };
  await hub.create(clusters, {
    metadata: { name },
    spec: { id, region, cloudArea: 'public', allowedNamespaces: ['*'], ...access },
  });
  await hub.patch(clusters, { name }, { status: { state: 'Approved' } }, 'status');
  const isReady = async (): Promise<boolean> =>
    findCondition((await hub.get(clusters, { name }))?.status?.conditions, 'Ready')?.status ===
    'True';
  await waitFor(isReady, {
    timeoutMs: 120_000,
    onTimeout: () =>
      new Error(`Cluster ${name} did not become Ready; see the worker's and the watcher's logs`),
  });
}
