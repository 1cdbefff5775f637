import { X509Certificate } from 'node:crypto';
import { expect } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { liqoKinds } from '../../../src/api/liqo.ts';
import { peerings } from '../../../src/api/peering.ts';
import {
  clusterRoleBindings,
  configMaps,
  roleBindings,
  secrets,
  signingRequests,
} from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { parseKubeconfigSecret } from '../../../src/peering/credentials/kubeconfig.ts';
import { peerSecrets } from '../../../src/peering/peers/lookups.ts';
import { registerMember } from '../../../src/sandbox/clusters/members.ts';
import {
  eventually,
  hub,
  members,
  unique,
  untilGone,
  untilObject,
  untilStatus,
  withCondition,
} from '../sandbox/sandbox.ts';

export const [CONSUMER, PROVIDER] = ['member-1', 'member-2'];
export const consumer = members[CONSUMER];
export const provider = members[PROVIDER];

export const tenantKey = (id = CONSUMER) => ({ namespace: `liqo-tenant-${id}`, name: id });
export const onConsumer = (name) => ({ namespace: `liqo-tenant-${PROVIDER}`, name });
export const onProvider = (name) => ({ namespace: `liqo-tenant-${CONSUMER}`, name });
export const CONTROL_PLANE = `controlplane-${PROVIDER}`;

export const applyPeering = (spec = {}) =>
  hub.create(peerings, {
    metadata: { name: unique('peering') },
    spec: { consumer: CONSUMER, provider: PROVIDER, ...spec },
  });

export const untilPeered = (peering) => untilStatus(peerings, peering, withCondition('Ready'));

export async function unpeer({ metadata }) {
  await hub.delete(peerings, metadata);
  await untilGone(hub, peerings, metadata);
}

export async function unpeerAll() {
  await Promise.all((await hub.list(peerings)).map(unpeer));
}

/** `untilStatus` for an object in a member. */
export const untilAnswered = (member, kind, key, expected) =>
  untilObject(
    () => member.get(kind, key),
    (live) =>
      expect(live?.status, live?.status?.message).toMatchObject({
        observedGeneration: live?.metadata.generation,
        ...expected,
      }),
  );

export const sliceConditions = (expected) => ({
  conditions: Object.entries(expected).map(([type, status]) =>
    expect.objectContaining({ type, status, reason: ['ResourceSlice', type, status].join('') }),
  ),
});

/** A client with the kubeconfig of one of the consumer's Identities, as it is now. */
export async function connectWithIdentity(
  identity,
  member = consumer,
  namespace = onConsumer().namespace,
) {
  const secret = await eventually(async () => {
    const found = await member.get(secrets, { namespace, name: `kubeconfig-${identity}` });
    expect(found).toBeDefined();
    return found;
  });
  return KubeClient.to(parseKubeconfigSecret(secret));
}

export const certificateOf = (client) => new X509Certificate(client.endpoint.credentials.cert);

export const codeOf = (call) =>
  call.then(
    () => 200,
    (error) => error.code ?? error.message,
  );

export const untilCode = (call, code) =>
  eventually(async () => expect(await codeOf(call())).toBe(code));

export const pod = (namespace, cpu, more = {}) => ({
  metadata: { namespace, name: unique('pod') },
  spec: {
    containers: [
      { name: 'main', image: 'example.invalid/app:1', resources: { requests: { cpu } } },
    ],
    ...more,
  },
});

/** Everything in a member that is about one peer, by kind and name. */
export async function listPeerObjects(peer, member) {
  const kinds = [...liqoKinds, peerSecrets, roleBindings, clusterRoleBindings, signingRequests];
  const lists = await Promise.all(kinds.map((kind) => member.list(kind)));
  const found = lists.flatMap((objects, index) =>
    objects
      .filter(
        ({ metadata: { labels = {} } }) =>
          (labels['liqo.io/remote-cluster-id'] ?? labels['slipway.dev/granted-to']) === peer,
      )
      .map(({ metadata }) => `${kinds[index].kind} ${metadata.name}`),
  );
  const ledger = await member.get(configMaps, { namespace: 'liqo', name: 'slipway-grants' });
  const grants = Object.keys(ledger?.data ?? {}).filter((entry) => entry.startsWith(`${peer}.`));
  return [...found, ...grants.map((entry) => `grant ${entry}`)].toSorted((a, b) =>
    a.localeCompare(b),
  );
}

export const untilNoPeerObjects = () =>
  eventually(async () =>
    expect([
      await listPeerObjects(PROVIDER, consumer),
      await listPeerObjects(CONSUMER, provider),
    ]).toEqual([[], []]),
  );

/** Replaces `spec.peering` of a Cluster. */
export async function configurePeering(name, peering) {
  await hub.patchIf(clusters, { name }, [{ op: 'add', path: '/spec/peering', value: peering }]);
  await untilStatus(clusters, { metadata: { name } }, withCondition('Ready'));
}

/** Returns the way to undo it: the hub runs no workloads, and `targets.all` would wait for it. */
export async function registerHub() {
  await registerMember(hub, 'hub', 'east', hub.endpoint);
  return async () => {
    await hub.delete(clusters, { name: 'hub' });
    await untilGone(hub, clusters, { name: 'hub' });
  };
}
