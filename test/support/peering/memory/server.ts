// A MemoryServer with the further parts of Kubernetes that peering relies on: label selectors,
// finalizers, a signer, quotas, and a check of a consumer's certificate and bindings.
import 'reflect-metadata';
import { X509Certificate, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { liqoKinds } from '../../../../src/api/liqo.ts';
import { timestamp } from '../../../../src/api/status.ts';
import {
  fromBase64,
  resourceQuotas,
  signingRequests,
  toBase64,
} from '../../../../src/kube/builtin.ts';
import { KubeClient } from '../../../../src/kube/client.ts';
import { ApiError } from '../../../../src/kube/errors.ts';
import { MemoryServer } from '../../kube/memory-server.ts';

const ED25519 = { name: 'Ed25519' };
const caKeys = await webcrypto.subtle.generateKey(ED25519, false, ['sign', 'verify']);
const ca = await x509.X509CertificateGenerator.createSelfSigned({
  name: 'CN=ca',
  keys: caKeys,
  signingAlgorithm: ED25519,
});

const YEAR_SECONDS = 365 * 24 * 3600;
const DISCOVERY_PATH = /^\/apis\/[^/]+\/[^/]+$/;
const DISCOVERED = [
  ...liqoKinds,
  { kind: 'CustomResourceDefinition', plural: 'customresourcedefinitions' },
  { kind: 'ClusterRole', plural: 'clusterroles' },
  { kind: 'ValidatingAdmissionPolicy', plural: 'validatingadmissionpolicies' },
  { kind: 'ValidatingAdmissionPolicyBinding', plural: 'validatingadmissionpolicybindings' },
].map(({ kind, plural, namespaced = false }) => ({
  kind,
  name: plural,
  namespaced,
  verbs: ['patch'],
}));

function matchesSelector({ metadata: { labels = {} } }, selector) {
  const [key, value] = selector.split('=');
  return value === undefined ? key in labels : labels[key] === value;
}

const isCreation = ({ method, contentType }) => method === 'POST' || contentType?.includes('apply');

export class PeerServer {
  memory = new MemoryServer('memory');
  /** While false, approved CertificateSigningRequests stay unsigned. */
  isSigning = true;
  /** The UIDs of the CertificateSigningRequests that were signed. */
  signed = new Set();
  /** A type of key, such as `ed25519`, for which a consumer's calls get 401. */
  refusedKeyType;
  /** What the pods of a namespace use, as a quota's `status.used` has it. */
  used = {};
  /** Runs once a write has taken effect, and may throw in place of the answer. */
  onWrite = () => {};
  /** Gets each object that is to be created, with the user's name if that is a consumer. It may throw. */
  admit = () => {};
  version = 'v1.34.3';

  constructor(name) {
    this.endpoint = { server: `https://${name}.invalid`, ca: ca.toString('pem') };
    this.client = this.#clientWith((request) => this.#answer(request));
  }

  all = (plural) => this.memory.all(plural);

  /** A client that has a consumer's certificate. It may act only in a namespace where it has a binding. */
  clientFor({ cert }) {
    const certificate = new X509Certificate(cert);
    const { CN: User, O: Group } = certificate.toLegacyObject().subject;
    return this.#clientWith(async (request) => {
      const isRefused = certificate.publicKey.asymmetricKeyType === this.refusedKeyType;
      if (isRefused || certificate.validToDate <= Date.now()) throw new ApiError(401, {});
      const isAllowed = this.all('rolebindings').some(
        ({ metadata, subjects, roleRef }) =>
          request.path.includes(`/namespaces/${metadata.namespace}/`) &&
          subjects.some(({ kind, name }) => name === { User, Group }[kind]) &&
          (request.method !== 'POST' || this.#mayCreate(roleRef, request.path.split('/').at(-1))),
      );
      if (!isAllowed) throw new ApiError(403, {});
      return this.#answer(request, User);
    });
  }

  #mayCreate({ name }, plural) {
    return this.all('clusterroles')
      .find(({ metadata }) => metadata.name === name)
      .rules.some(({ resources, verbs }) => resources.includes(plural) && verbs.includes('create'));
  }

  #checkPodQuota({ metadata: { namespace, name } }) {
    const within = (plural) =>
      this.all(plural).filter(({ metadata }) => metadata.namespace === namespace);
    const isFull = ({ spec }) => within('pods').length >= Number(spec.hard.pods);
    if (within('resourcequotas').some(isFull)) {
      throw new ApiError(403, { message: `pods "${name}" is forbidden: exceeded quota` });
    }
  }

  #clientWith(json) {
    return new KubeClient({ endpoint: this.endpoint, json, close() {} }, new Map());
  }

  async #answer(request, user) {
    if (request.method === 'GET') return this.#read(request);
    if (isCreation(request)) this.admit(request.body, user);
    if (request.body?.kind === 'Pod') this.#checkPodQuota(request.body);
    const answer = await this.#write(request);
    if (!request.query?.dryRun) this.onWrite(request);
    return answer;
  }

  async #read(request) {
    if (request.path === '/version') return { gitVersion: this.version };
    if (DISCOVERY_PATH.test(request.path)) return { resources: DISCOVERED };
    if (/resourcequotas|certificatesigningrequests/.test(request.path)) {
      await this.#runControllers();
    }
    const answer = await this.memory.client.send(request);
    const selector = request.query?.labelSelector;
    if (!selector) return answer;
    return { ...answer, items: answer.items.filter((item) => matchesSelector(item, selector)) };
  }

  async #write({ path, ...request }) {
    const send = (change) =>
      this.memory.client.send({ path: path.replace(/\/approval$/, '/status'), ...change });
    const { method, body } = request;
    if (method === 'DELETE') {
      const { metadata } = await send({ method: 'GET' });
      if (!metadata.finalizers?.length) return send(request);
      const deletionTimestamp = metadata.deletionTimestamp ?? timestamp(new Date());
      return send({ method: 'PATCH', body: { metadata: { deletionTimestamp } } });
    }
    if (isCreation(request)) {
      const metadata = { creationTimestamp: timestamp(new Date()), ...body.metadata };
      // Nothing reads the schema of a CRD, and copying it for each request is slow.
      const spec = body.kind === 'CustomResourceDefinition' ? undefined : body.spec;
      return send({ ...request, body: { ...body, metadata, spec } });
    }
    const written = await send(request);
    const { deletionTimestamp, finalizers } = written.metadata;
    if (deletionTimestamp && !finalizers?.length) await send({ method: 'DELETE', body: {} });
    return written;
  }

  async #runControllers() {
    const { client } = this.memory;
    for (const { metadata, spec, status } of this.all('resourcequotas')) {
      const wanted = { hard: spec.hard, used: this.used[metadata.namespace] };
      if (JSON.stringify(status) === JSON.stringify(wanted)) continue;
      await client.replace(
        resourceQuotas,
        { metadata: { ...metadata, resourceVersion: undefined }, status: wanted },
        'status',
      );
    }
    for (const { metadata, spec, status } of this.all('certificatesigningrequests')) {
      if (!this.isSigning || !status?.conditions || status.certificate) continue;
      this.signed.add(metadata.uid);
      const certificate = await this.#sign(spec);
      await client.patch(signingRequests, metadata, { status: { certificate } }, 'status');
    }
  }

  async #sign({ request, expirationSeconds = YEAR_SECONDS }) {
    const { subjectName, publicKey } = new x509.Pkcs10CertificateRequest(fromBase64(request));
    const certificate = await x509.X509CertificateGenerator.create({
      subject: subjectName,
      issuer: ca.subject,
      publicKey,
      notBefore: new Date(Date.now() - 5 * 60_000),
      notAfter: new Date(Date.now() + expirationSeconds * 1000),
      signingKey: caKeys.privateKey,
      signingAlgorithm: ED25519,
    });
    return toBase64(certificate.toString('pem'));
  }
}
