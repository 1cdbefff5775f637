import { onTestFinished } from 'vitest';
import { KubeClient } from '../../../src/kube/client.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { controllersOf, startControlPlane } from '../../../src/sandbox/clusters/control-plane.ts';
import { folder, processes, unique } from './sandbox.ts';

/** An API server on which Slipway is not installed. It stops when the test ends. */
export async function startSpareServer() {
  const name = unique('spare');
  const endpoint = await startControlPlane(folder, name, { runsWorkloads: false });
  const server = KubeClient.to(endpoint);
  onTestFinished(async () => {
    server.close();
    for (const each of [controllersOf(name), name]) await processes.kill(each);
  });
  const kubeconfig = folder.write(`state/${name}.kubeconfig`, renderKubeconfig(name, endpoint));
  return { server, kubeconfig };
}
