// Stands in for Liqo's controllers and its replicator on a consumer, on clusters in memory.
import { isDeepStrictEqual } from 'node:util';
import { identities, resourceSlices } from '../../../../src/api/liqo.ts';
import { omit } from '../../../../src/common/json.ts';
import { secretData, secrets, secretText } from '../../../../src/kube/builtin.ts';
import { ignoring } from '../../../../src/kube/errors.ts';
import { createCsr } from '../../../../src/peering/credentials/csr.ts';
import { ensureKey } from '../../../../src/peering/credentials/key-store.ts';
import { signNonce } from '../../../../src/peering/credentials/keys.ts';
import {
  parseKubeconfigSecret,
  renderKubeconfigSecret,
} from '../../../../src/peering/credentials/kubeconfig.ts';
import { loginOf } from '../../../../src/peering/credentials/principals.ts';
import { isReplicated, namespaceMaps, ORIGIN, PEER } from './installation.ts';

/** Liqo's CRD does not have these, so its API server drops them. */
const SLIPWAYS_FIELDS = [
  'namespace',
  'notice',
  'renewsAt',
  'phase',
  'reason',
  'message',
  'observedGeneration',
  'observedInputs',
  'workflowId',
];

/** It ignores the annotation `liqo.io/renew`, as Liqo 1.2 does. */
export async function reconcileConsumer(liqo) {
  const { client } = liqo;
  const key = await ensureKey(client, { namespace: 'liqo' });
  for (const secret of await client.list(secrets, { labelSelector: 'liqo.io/signed-nonce' })) {
    const signedNonce = signNonce(secretText(secret, 'nonce'), key).toString('base64');
    await client.patch(secrets, secret.metadata, { data: { signedNonce } });
  }
  for (const identity of await client.list(identities)) {
    const kubeconfig = await writeKubeconfig(client, identity, key);
    if (identity.spec.type !== 'ControlPlane') continue;
    const provider = liqo.connect(parseKubeconfigSecret(kubeconfig));
    await replicate({ ...liqo, key, provider }, identity).catch(ignoring(401, 403));
  }
}

async function writeKubeconfig(client, identity, key) {
  const { metadata, spec } = identity;
  const name = `kubeconfig-${metadata.name}`;
  await client.patch(identities, metadata, { status: { kubeconfigSecretRef: { name } } }, 'status');
  return client.apply(secrets, {
    metadata: {
      namespace: metadata.namespace,
      name,
      creationTimestamp: metadata.creationTimestamp,
      labels: { [PEER]: spec.clusterID, 'liqo.io/identity-type': spec.type },
      annotations: spec.namespace && { 'liqo.io/remote-tenant-namespace': spec.namespace },
    },
    data: secretData(renderKubeconfigSecret(identity, key)),
  });
}

async function replicate(liqo, { metadata: { namespace }, spec: { namespace: remote } }) {
  const { client, provider, clusterID } = liqo;
  for (const slice of await client.list(resourceSlices, { namespace })) {
    if (!isReplicated(slice)) await replicateSlice(liqo, slice, remote);
  }
  // The replicator deletes each copy in its tenant namespace that has no original.
  for (const kind of [resourceSlices, namespaceMaps]) {
    for (const { metadata } of await provider.list(kind, { namespace: remote })) {
      const original = await client.get(kind, { namespace, name: metadata.name });
      const isOrphan = metadata.labels[ORIGIN] === clusterID && !original;
      if (isOrphan) await provider.delete(kind, metadata);
    }
  }
}

async function replicateSlice({ client, provider, clusterID, key }, slice, remote) {
  const { metadata, spec } = slice;
  const { namespace, name } = metadata;
  if (!spec.csr) {
    const csr = await createCsr(loginOf({ consumer: clusterID, slice: name }), key);
    await client.patch(resourceSlices, metadata, { spec: { csr: csr.toString('base64') } });
    return;
  }
  const labels = { 'liqo.io/replicated': 'true', [ORIGIN]: clusterID, [PEER]: clusterID };
  const copyKey = { namespace: remote, name };
  const copy =
    (await provider.get(resourceSlices, copyKey)) ??
    (await provider.create(resourceSlices, { metadata: { ...copyKey, labels }, spec }));
  const status = omit({ ...copy.status }, ...SLIPWAYS_FIELDS);
  await client.replace(resourceSlices, { ...slice, status }, 'status');

  const { authParams } = status;
  const identityKey = { namespace, name: `resourceslice-${name}` };
  const identity = await client.get(identities, identityKey);
  if (isDeepStrictEqual(identity?.spec.authParams, authParams)) return;
  await client.apply(identities, {
    metadata: { ...identityKey, labels: { [PEER]: spec.providerClusterID } },
    spec: { clusterID: spec.providerClusterID, type: 'ResourceSlice', authParams },
  });
}
