import { peerings } from '../../api/peering.ts';
import { reportFromConditions } from '../../api/status.ts';
import { waitFor } from '../../common/wait.ts';
import { pods, secrets } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import { endpointIn } from '../../peering/credentials/kubeconfig.ts';
import { follow } from '../hub/follow.ts';
import { fetchTarget } from '../hub/targets.ts';
import { readExample, type DemoContext } from './context.ts';

/** What the slice may and may not do is tried with its own kubeconfig. */
export async function peerMembers({ folder, hub, signal, note }: DemoContext): Promise<ObjectKey> {
  const { metadata: key } = await hub.applyManifest(readExample('peering.yaml'));
  await follow(hub, peerings, key, {
    signal,
    onMessage: note,
    isDone: (peering) => reportFromConditions(peering?.status?.conditions)?.state === 'Ready',
  });
  const { spec, status } = await fetchTarget(hub, { kind: peerings, key });
  const { kubeconfigSecret = '', namespace, message = '' } = status?.slices?.[0] ?? {};
  note(message);
  const [home, name = ''] = kubeconfigSecret.split('/');
  const secret = await folder.client(spec.consumer).get(secrets, { namespace: home, name });
  if (!secret) throw new Error(`${spec.consumer} has no Secret ${kubeconfigSecret}`);
  const guest = KubeClient.to(endpointIn(secret));
  const start = (pod: string, cpu: string): Promise<unknown> =>
    guest.create(pods, {
      metadata: { namespace, name: pod },
      spec: {
        containers: [{ name: 'main', image: 'nginx:1.28', resources: { requests: { cpu } } }],
      },
    });
  const isRefused = (call: Promise<unknown>): Promise<boolean> =>
    call.then(
      () => false,
      (error: unknown) => hasCode(error, 403),
    );

  // A new namespace takes pods once it has its ServiceAccount.
  await waitFor(() => start('small', '1').catch(() => undefined), {
    signal,
    timeoutMs: 30_000,
    onTimeout: () => new Error('the slice could not start a pod'),
  });
  note(`With its kubeconfig, ${spec.consumer} started a pod on ${spec.provider}`);
  if (
    !(await isRefused(start('large', '3'))) ||
    !(await isRefused(guest.list(secrets, { namespace })))
  ) {
    throw new Error('the slice may do more than it was granted');
  }
  note('A pod beyond the quota was refused, and so was a look at Secrets');
  return key;
}
