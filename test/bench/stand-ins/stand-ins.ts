// Light stand-ins for members' API servers, on loopback, in a process of their own.
import { fork } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import pLimit from 'p-limit';
import { clusters } from '../../../src/api/cluster.ts';
import { SYSTEM_NAMESPACE } from '../../../src/api/names.ts';
import { findCondition } from '../../../src/api/status.ts';
import { secretData, secrets } from '../../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { createAuthority, issueCertificate } from '../../../src/pki/certificates.ts';
import { untilAll } from '../until.ts';

export const LATENCY_MS = 50;
const WRITERS = 8;

/** The process ends when `signal` aborts. `call` runs one of the commands in server.ts. */
export async function startStandIns(signal) {
  const child = fork(fileURLToPath(new URL('./server.ts', import.meta.url)), { signal });
  const ended = new Promise((_resolve, reject) => {
    child.on('error', reject);
    child.on('exit', () => reject(new Error('the process of the stand-ins has ended')));
  });
  ended.catch(() => undefined);
  const answers = new Map();
  child.on('message', ({ id, result }) => answers.get(id)(result));
  function call(command, ...args) {
    const id = answers.size;
    child.send({ id, command, args });
    return Promise.race([new Promise((resolve) => answers.set(id, resolve)), ended]);
  }

  const authority = await createAuthority('stand-ins');
  const subject = { commonName: 'stand-in', hosts: ['127.0.0.1'], keyType: 'ec' };
  const tls = await issueCertificate(authority, subject);
  const port = Number(await call('listen', { tls, latencyMs: LATENCY_MS }));
  const endpointOf = (name) => ({
    server: `https://127.0.0.1:${port}/${name}`,
    // Real members have an authority each, so these must not pass for one and share a TLS context.
    ca: `${authority.cert}\n# ${name}\n`,
    credentials: { token: 'stand-in' },
  });

  /** Adds members that have `size.nodes` Nodes and `size.pods` Pods, and waits until their Clusters are Ready. */
  async function join(hub, names, { size = { nodes: 3, pods: 30 }, region = 'east' } = {}) {
    await call('add', names, size);
    await pLimit(WRITERS).map(names, (name) => register(hub, name, region, endpointOf(name)));
    await untilAll(hub, clusters, isReady, signal);
  }

  return { pid: child.pid, call, endpointOf, join };
}

const isReady = ({ status }) => findCondition(status?.conditions, 'Ready')?.status === 'True';

async function register(hub, name, region, endpoint) {
  await hub.create(secrets, {
    metadata: { namespace: SYSTEM_NAMESPACE, name },
    data: secretData({ kubeconfig: renderKubeconfig(name, endpoint) }),
  });
  await hub.create(clusters, {
    metadata: { name },
    spec: { region, allowedNamespaces: ['*'], secretRef: { name, key: 'kubeconfig' } },
  });
  await hub.patch(clusters, { name }, { status: { state: 'Approved' } }, 'status');
}
