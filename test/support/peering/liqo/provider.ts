// Stands in for Liqo's controllers on a provider. Each call of `reconcileProvider` is one round of all of
// them, and writes only what differs. It works on a real API server and on one in memory.
import { X509Certificate } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { renews, resourceSlices, tenants } from '../../../../src/api/liqo.ts';
import { waitFor } from '../../../../src/common/wait.ts';
import {
  namespaces,
  pods,
  roleBindings,
  secretData,
  secrets,
  secretText,
  signingRequests,
  toBase64,
} from '../../../../src/kube/builtin.ts';
import { keyText } from '../../../../src/kube/objects.ts';
import { newNonce } from '../../../../src/peering/credentials/keys.ts';
import { verifyProof } from '../../../../src/peering/credentials/proof.ts';
import {
  CONTROL_PLANE_ROLE,
  isReplicated,
  namespaceMaps,
  ORIGIN,
  PEER,
  shadowPods,
  WORKLOAD_ROLE,
} from './installation.ts';

const MANAGED_BY_MAP = 'liqo.io/managed-by-namespace-map';
const DEFAULT_RESOURCES = { cpu: '4', memory: '8Gi', pods: '110', 'ephemeral-storage': '20Gi' };
const apiGroup = 'rbac.authorization.k8s.io';

/** `liqo.renewsCertificates` is true from Liqo 1.2. */
export async function reconcileProvider(liqo) {
  const { client } = liqo;
  const replicated = async (kind) => (await client.list(kind)).filter(isReplicated);
  for (const { metadata, data } of await client.list(secrets, { labelSelector: 'liqo.io/nonce' })) {
    if (!data) await client.patch(secrets, metadata, { data: secretData({ nonce: newNonce() }) });
  }
  for (const tenant of await client.list(tenants)) await answerTenant(liqo, tenant);
  for (const slice of await replicated(resourceSlices)) await answerSlice(liqo, slice);
  for (const renew of await replicated(renews)) await answerRenew(liqo, renew);
  for (const map of await replicated(namespaceMaps)) await enforceMap(client, map);
  for (const { metadata, spec } of await client.list(shadowPods)) {
    const { namespace, name } = metadata;
    await ensure(client, pods, { metadata: { namespace, name }, spec: spec.pod });
  }
}

async function ensure(client, kind, object) {
  return (await client.get(kind, object.metadata)) ?? client.create(kind, object);
}

async function setStatus(client, kind, object, status) {
  if (!isDeepStrictEqual(object.status, status)) {
    await client.replace(kind, { ...object, status }, 'status');
  }
}

const setFinalizers = (client, kind, { metadata }, finalizers) =>
  client.patch(kind, metadata, { metadata: { finalizers } });

const binding = (metadata, role, kind, name) => ({
  metadata,
  roleRef: { apiGroup, kind: 'ClusterRole', name: role },
  subjects: [{ apiGroup, kind, name }],
});

/** Deleting a Tenant takes its own binding away. Its slices, NamespaceMaps and cached certificates stay. */
async function answerTenant(liqo, tenant) {
  const { client } = liqo;
  const { metadata, spec } = tenant;
  const { namespace } = metadata;
  const bindingKey = { namespace, name: `liqo-binding-${CONTROL_PLANE_ROLE}` };
  if (metadata.deletionTimestamp) {
    await client.delete(roleBindings, bindingKey);
    return setFinalizers(client, tenants, tenant, null);
  }
  if (!metadata.finalizers) {
    return setFinalizers(client, tenants, tenant, ['tenant.liqo.io/finalizer']);
  }
  const nonce = secretText(await client.get(secrets, { namespace, name: 'liqo-nonce' }), 'nonce');
  if (!nonce || !(await verifyProof(spec, nonce)).fingerprint) return undefined;
  const authParams = await issue(liqo, spec, { namespace, name: 'liqo-remote-certificate' });
  await ensure(
    client,
    roleBindings,
    binding(bindingKey, CONTROL_PLANE_ROLE, 'User', spec.clusterID),
  );
  return setStatus(client, tenants, tenant, { tenantNamespace: namespace, authParams });
}

/** A slice gets a certificate and a grant, but neither a namespace nor a binding. */
async function answerSlice(liqo, slice) {
  const { client } = liqo;
  const { metadata, spec } = slice;
  const { namespace, name } = metadata;
  const [tenant] = await client.list(tenants, { namespace });
  if (!tenant?.status || !spec.csr) return;
  const request = { csr: spec.csr, clusterID: spec.consumerClusterID };
  await setStatus(client, resourceSlices, slice, {
    authParams: await issue(liqo, request, { namespace, name: `liqo-remote-certificate-${name}` }),
    resources: { ...DEFAULT_RESOURCES, ...spec.resources },
    conditions: ['Authentication', 'Resources'].map((type) => ({
      type,
      status: 'Accepted',
      reason: `ResourceSlice${type}Accepted`,
      message: `ResourceSlice ${type.toLowerCase()} accepted`,
    })),
  });
}

/** No version signs anything for a Renew. The answer, if there is one, is the certificate that was issued before. */
async function answerRenew({ client, renewsCertificates }, renew) {
  const { metadata, spec } = renew;
  const { namespace } = metadata;
  const [tenant] = await client.list(tenants, { namespace });
  const owner = spec.resourceSliceRef
    ? await client.get(resourceSlices, { namespace, name: spec.resourceSliceRef.name })
    : tenant;
  const isAnswered = renewsCertificates
    ? spec.identityType === 'ControlPlane'
    : spec.csr === owner?.spec.csr;
  if (isAnswered && owner?.status) {
    await setStatus(client, renews, renew, { authParams: owner.status.authParams });
  }
}

function isDue(certificate) {
  const { validFromDate, validToDate } = new X509Certificate(Buffer.from(certificate, 'base64'));
  return Date.now() >= validToDate - (validToDate - validFromDate) / 3;
}

async function issue({ client, renewsCertificates }, { csr, clusterID }, cacheKey) {
  let certificate = (await client.get(secrets, cacheKey))?.data.certificate;
  if (!certificate || (renewsCertificates && isDue(certificate))) {
    certificate = await sign(client, csr);
    const metadata = { ...cacheKey, labels: { [PEER]: clusterID } };
    await client.apply(secrets, { metadata, data: { csr, certificate } });
  }
  const { server, ca } = client.endpoint;
  return { apiServer: server, ca: toBase64(ca), signedCRT: certificate };
}

async function sign(client, csr) {
  const request = await client.create(signingRequests, {
    metadata: { name: `liqo-identity-${crypto.randomUUID()}` },
    spec: {
      request: csr,
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['client auth'],
    },
  });
  const status = { conditions: [{ type: 'Approved', status: 'True' }] };
  await client.replace(signingRequests, { ...request, status }, 'approval');
  const certificate = await waitFor(
    async () => (await client.get(signingRequests, request.metadata)).status.certificate,
    { timeoutMs: 30_000, onTimeout: () => new Error('the signer has not signed') },
  );
  await client.delete(signingRequests, request.metadata);
  return certificate;
}

/** A NamespaceMap, in whatever namespace it is, is the only source of namespaces and of rights in them. */
async function enforceMap(client, map) {
  const { metadata, spec, status } = map;
  if (!metadata.finalizers) {
    return setFinalizers(client, namespaceMaps, map, ['namespacemap-controller.liqo.io/finalizer']);
  }
  const desired = metadata.deletionTimestamp ? {} : (spec.desiredMapping ?? {});
  const currentMapping = {};
  for (const [key, remoteNamespace] of Object.entries(desired)) {
    currentMapping[key] = {
      remoteNamespace,
      phase: await createNamespace(client, map, remoteNamespace),
    };
  }
  for (const [key, { remoteNamespace }] of Object.entries(status?.currentMapping ?? {})) {
    const namespace = await client.get(namespaces, { name: remoteNamespace });
    if (key in desired || !isMadeFor(map, namespace)) continue;
    if (!namespace.metadata.deletionTimestamp) await client.delete(namespaces, namespace.metadata);
    currentMapping[key] = { remoteNamespace, phase: 'Terminating' };
  }
  return metadata.deletionTimestamp && Object.keys(currentMapping).length === 0
    ? setFinalizers(client, namespaceMaps, map, null)
    : setStatus(client, namespaceMaps, map, { currentMapping });
}

const isMadeFor = (map, namespace) =>
  namespace?.metadata.annotations?.[MANAGED_BY_MAP] === keyText(map.metadata);

async function createNamespace(client, map, name) {
  const consumer = map.metadata.labels[ORIGIN];
  const marks = {
    labels: { [PEER]: consumer },
    annotations: { [MANAGED_BY_MAP]: keyText(map.metadata) },
  };
  const namespace = await ensure(client, namespaces, { metadata: { name, ...marks } });
  if (!isMadeFor(map, namespace)) return 'CreationLoopBackOff';
  const metadata = { namespace: name, name: map.metadata.namespace, ...marks };
  await ensure(client, roleBindings, binding(metadata, WORKLOAD_ROLE, 'Group', consumer));
  return 'Accepted';
}
