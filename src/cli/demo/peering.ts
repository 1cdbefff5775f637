import { peerings } from '../../api/peering.ts';
import { reportFromConditions } from '../../api/status.ts';
import { required } from '../../common/failures.ts';
import { waitFor } from '../../common/wait.ts';
import { pods, secrets } from '../../kube/builtin.ts';
import { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { ObjectKey } from '../../kube/objects.ts';
import { parseKubeconfigSecret } from '../../peering/credentials/kubeconfig.ts';
import { follow } from '../hub/follow.ts';
import { fetchTarget } from '../hub/targets.ts';
import { readExample, type DemoContext } from './context.ts';

/** Peers two members, and then tries the slice's own kubeconfig against its limits. */
export async function peerMembers({ folder, hub, signal, note }: DemoContext): Promise<ObjectKey> {
  const { metadata: key } = await hub.applyManifest(readExample('peering.yaml'));
  await follow(hub, peerings, key, {
    signal,
    onMessage: note,
    isDone: (peering) => reportFromConditions(peering?.status?.conditions)?.state === 'Ready',
  });
  const { spec, status } = await fetchTarget(hub, { kind: peerings, key });
  const { kubeconfigSecret, namespace, message } = required(status?.slices?.[0], 'the slice');
  if (message) note(message);
  const [secretNamespace, secretName] = kubeconfigSecret?.split('/') ?? [];
  const secret = await folder.client(spec.consumer).get(secrets, {
    namespace: secretNamespace,
    name: required(secretName, "the slice's kubeconfigSecret"),
  });
  if (!secret) throw new Error(`${spec.consumer} has no Secret ${kubeconfigSecret}`);
  const provider = KubeClient.to(parseKubeconfigSecret(secret));
  const startPod = (pod: string, cpu: string): Promise<unknown> =>
    provider.create(pods, {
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

  // A new namespace accepts pods only once it has its default ServiceAccount.
  await waitFor(() => startPod('small', '1').catch(() => undefined), {
    signal,
    timeoutMs: 30_000,
    onTimeout: () => new Error('the slice could not start a pod'),
  });
  note(`With its kubeconfig, ${spec.consumer} started a pod on ${spec.provider}`);
  if (
    !(await isRefused(startPod('large', '3'))) ||
    !(await isRefused(provider.list(secrets, { namespace })))
  ) {
    throw new Error('the slice has more rights than it was granted');
  }
  note('The provider refused a pod that exceeds the quota, and a request to list Secrets');
  return key;
}
