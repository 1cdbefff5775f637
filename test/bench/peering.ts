// From applying a Peering to a credential that works, beside the signing that no handshake can do without.
import { setTimeout as sleep } from 'node:timers/promises';
import { resourceSlices } from '../../src/api/liqo.ts';
import { peerings } from '../../src/api/peering.ts';
import { reportFromConditions } from '../../src/api/status.ts';
import { follow } from '../../src/cli/hub/follow.ts';
import { table } from '../../src/cli/terminal/output.ts';
import { secrets, signingRequests } from '../../src/kube/builtin.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { createCsr } from '../../src/peering/credentials/csr.ts';
import { newPrivateKey } from '../../src/peering/credentials/keys.ts';
import { parseKubeconfigSecret } from '../../src/peering/credentials/kubeconfig.ts';
import { median, range } from './figures.ts';

const TARGET_MS = 3000;
/** Lets the last handshake's Renew settle, which comes after Ready. */
const PAUSE_MS = 2000;

export async function measurePeering(folder, signal) {
  const hub = folder.client('hub').until(signal);
  const names = folder.info.members;
  const clients = Object.fromEntries(
    names.map((name) => [name, folder.client(name).until(signal)]),
  );

  async function handshake([consumer, provider]) {
    const startedAt = performance.now();
    const { metadata } = await hub.create(peerings, {
      metadata: { name: `${consumer}-to-${provider}` },
      spec: { consumer, provider },
    });
    await follow(hub, peerings, metadata, {
      signal,
      isDone: (peering) => reportFromConditions(peering?.status?.conditions)?.state === 'Ready',
    });
    const secret = await clients[consumer].get(secrets, {
      namespace: `liqo-tenant-${provider}`,
      name: `kubeconfig-controlplane-${provider}`,
    });
    const guest = KubeClient.to(parseKubeconfigSecret(secret));
    await guest.list(resourceSlices, { namespace: `liqo-tenant-${consumer}` });
    guest.close();
    return performance.now() - startedAt;
  }

  async function signing([consumer, provider]) {
    const server = clients[provider];
    const startedAt = performance.now();
    const request = (
      await createCsr({ user: consumer, group: 'bench' }, await newPrivateKey('Ed25519'))
    ).toString('base64');
    const spec = {
      request,
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['client auth'],
    };
    const created = await server.create(signingRequests, {
      metadata: { name: `bench-${consumer}` },
      spec,
    });
    await server.replace(
      signingRequests,
      { ...created, status: { conditions: [{ type: 'Approved', status: 'True' }] } },
      'approval',
    );
    while (!(await server.get(signingRequests, created.metadata)).status.certificate) {
      await sleep(5, undefined, { signal });
    }
    return performance.now() - startedAt;
  }

  const fresh = names.flatMap((name, index) => (index % 2 === 0 ? [[name, names[index + 1]]] : []));
  const further = [2, 3].flatMap((step) =>
    names.map((name, index) => [name, names[(index + step) % names.length]]),
  );
  const times = { handshake: [], signing: [] };
  for (const pair of [...fresh, ...further]) {
    await sleep(PAUSE_MS, undefined, { signal });
    times.signing.push(await signing(pair));
    times.handshake.push(await handshake(pair));
  }

  const isMet = median(times.handshake) < TARGET_MS;
  const row = (label, handshakes, target) => [
    label,
    range(handshakes),
    (median(handshakes) / median(times.signing)).toFixed(0),
    target,
  ];
  console.log(
    `\n${table([
      [
        'FROM A PEERING TO A WORKING CREDENTIAL',
        'MEDIAN (RANGE)',
        'RATIO TO ONE SIGNING',
        'TARGET',
      ],
      row(
        `All ${times.handshake.length} pairs`,
        times.handshake,
        `${TARGET_MS} ms: ${isMet ? 'met' : 'MISSED'}`,
      ),
      row(
        `The ${fresh.length} that first had to install the CRDs`,
        times.handshake.slice(0, fresh.length),
      ),
      row('One certificate, signed directly', times.signing),
    ])}`,
  );
  if (!isMet) process.exitCode = 1;
}
