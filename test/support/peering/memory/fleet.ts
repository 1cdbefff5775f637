// Runs peering's real inputs, drift, workflows and activities on clusters in memory, one pass at a time.
// This file takes the place of the watcher, of Temporal and of `runLifecycle`. Nothing waits, and the
// clock moves only when a test moves it.
import { asyncLocalStorage } from '@temporalio/activity';
import { onTestFinished, vi } from 'vitest';
import { wrapActivities } from '../../../../activities/runtime/boundary.ts';
import { LastSeen } from '../../../../activities/runtime/last-seen.ts';
import { lifecycleActivities } from '../../../../activities/runtime/lifecycle.ts';
import { clusters } from '../../../../src/api/cluster.ts';
import { liqoKinds, resourceSlices, tenants } from '../../../../src/api/liqo.ts';
import { peerings } from '../../../../src/api/peering.ts';
import {
  configMaps,
  namespaces,
  secretData,
  secrets,
  toBase64,
} from '../../../../src/kube/builtin.ts';
import { KubeClient } from '../../../../src/kube/client.ts';
import { hasCode } from '../../../../src/kube/errors.ts';
import { clusterLifecycle } from '../../../../src/members/cluster/lifecycle.ts';
import { createCsr } from '../../../../src/peering/credentials/csr.ts';
import {
  encodePublicKey,
  newNonce,
  newPrivateKey,
  signNonce,
} from '../../../../src/peering/credentials/keys.ts';
import { parseKubeconfigSecret } from '../../../../src/peering/credentials/kubeconfig.ts';
import { loginOf } from '../../../../src/peering/credentials/principals.ts';
import { identityLifecycle } from '../../../../src/peering/identities/lifecycle.ts';
import { peeringLifecycle } from '../../../../src/peering/peerings/lifecycle.ts';
import { renewLifecycle } from '../../../../src/peering/renews/lifecycle.ts';
import { sliceLifecycle } from '../../../../src/peering/slices/lifecycle.ts';
import { tenantLifecycle } from '../../../../src/peering/tenants/lifecycle.ts';
import { isUnmanaged, requestDigestOf, subjectOf } from '../../../../src/runtime/lifecycle.ts';
import { observe } from '../../../../src/runtime/observation.ts';
import { CacheNotSynced } from '../../../../src/runtime/readers.ts';
import { lastReportOf } from '../../../../src/runtime/status.ts';
import { TRANSIENT, workflowIdOf } from '../../../../temporal/contract.ts';
import {
  isStepFailure,
  isSuperseded,
  toStalledReport,
} from '../../../../workflows/runtime/failures.ts';
import { reconcileConsumer } from '../liqo/consumer.ts';
import { installLiqo } from '../liqo/installation.ts';
import { reconcileProvider } from '../liqo/provider.ts';
import { admitAsLiqo } from '../liqo/webhooks.ts';
import { current } from './fake-runtime.ts';
import { createPeeringActivities, prepareForPeering, workflows } from './load.ts';
import { PeerServer } from './server.ts';

export const CONSUMER = 'edge';
export const PROVIDER = 'core';
export const onConsumer = (name) => ({ namespace: `liqo-tenant-${PROVIDER}`, name });
export const onProvider = (name) => ({ namespace: `liqo-tenant-${CONSUMER}`, name });
export const CONTROL_PLANE = `controlplane-${PROVIDER}`;

const lifecycles = {
  Peering: peeringLifecycle,
  Tenant: tenantLifecycle,
  Identity: identityLifecycle,
  ResourceSlice: sliceLifecycle,
  Renew: renewLifecycle,
};
const MAX_ROUNDS = 40;
const silent = { debug() {}, info() {}, warn() {} };

/** A hub and two approved members. */
export async function startFleet() {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2030-01-01T00:00:00Z') });
  const fleet = new PeeringFleet();
  const connect = vi
    .spyOn(KubeClient, 'to')
    .mockImplementation((endpoint) => fleet.connect(endpoint));
  onTestFinished(() => {
    connect.mockRestore();
    vi.useRealTimers();
  });
  current.fleet = fleet;
  for (const name of [CONSUMER, PROVIDER]) await fleet.register(name);
  return fleet;
}

class PeeringFleet {
  servers = {
    hub: new PeerServer('hub'),
    [CONSUMER]: new PeerServer(CONSUMER),
    [PROVIDER]: new PeerServer(PROVIDER),
  };
  hub = this.servers.hub.client;
  consumer = this.servers[CONSUMER].client;
  provider = this.servers[PROVIDER].client;
  /** The workflow id of each pass of the last `settle`. */
  passes = [];
  /** The note of each deletion that has left something behind. */
  leftBehind = [];
  /** One round of Liqo's controllers, for each member in which they run. */
  liqoControllers = new Map();
  #runs = new Map();
  #activities;

  constructor() {
    const dependencies = {
      hub: this.hub,
      reader: this.hub,
      lastSeen: new LastSeen(),
      members: { connect: async ({ metadata }) => this.servers[metadata.name].client },
    };
    const shared = lifecycleActivities({
      ...dependencies,
      lifecycles,
      connectToHost: async (name) => this.servers[name].client,
    });
    const { local, members, clouds } = createPeeringActivities(dependencies);
    this.#activities = {
      local: wrapActivities({ ...local, ...shared }),
      members: wrapActivities(members),
      clouds: wrapActivities(clouds),
    };
  }

  async register(name) {
    await this.hub.create(clusters, {
      metadata: { name },
      spec: { apiServer: this.servers[name].endpoint.server, token: toBase64('token') },
      status: {
        state: 'Approved',
        lastKeepAliveTime: new Date().toISOString(),
        allocatable: { cpu: '100', memory: '1Ti', pods: '10000', 'ephemeral-storage': '1Ti' },
      },
    });
  }

  /** Installs or upgrades the stand-in for Liqo in a member, and settles. */
  async runLiqo(name, version = 'v1.2.0') {
    const server = this.servers[name];
    const liqo = {
      client: server.client,
      clusterID: name,
      version,
      renewsCertificates: !/^v1\.[01]\./.test(version),
      connect: (endpoint) => this.connect(endpoint),
    };
    await installLiqo(server.client, liqo);
    server.admit = admitAsLiqo(server);
    const reconcile = name === PROVIDER ? reconcileProvider : reconcileConsumer;
    this.liqoControllers.set(name, () => reconcile(liqo));
    await this.settle();
  }

  /** Replaces `spec.peering` of a Cluster, and settles. */
  async configure(settings, name = PROVIDER) {
    const cluster = await this.hub.get(clusters, { name });
    const spec = { ...cluster.spec, peering: { enabled: false, namespace: 'liqo', ...settings } };
    const updated = await this.hub.replace(clusters, { ...cluster, spec });
    if (settings.enabled) {
      await prepareForPeering({
        kind: 'Cluster',
        name,
        requestDigest: requestDigestOf(clusterLifecycle, updated),
      });
    }
    await this.settle();
  }

  /** Creates a Peering, settles, and returns its report. */
  async peer(spec = {}, name = 'main') {
    await this.hub.create(peerings, {
      metadata: { name },
      spec: { consumer: CONSUMER, provider: PROVIDER, deletionTimeoutSeconds: 300, ...spec },
    });
    await this.settle();
    return this.peeringReport(name);
  }

  async unpeer(name = 'main') {
    await this.hub.delete(peerings, { name });
    await this.settle();
  }

  async peeringReport(name = 'main') {
    return lastReportOf(peeringLifecycle, await this.hub.get(peerings, { name }));
  }

  async setSlices(...slices) {
    await this.hub.patch(peerings, { name: 'main' }, { spec: { slices } });
    await this.settle();
  }

  async sliceStatus(name) {
    return (await this.consumer.get(resourceSlices, onConsumer(name))).status;
  }

  async ledger() {
    const configMap = await this.provider.get(configMaps, {
      namespace: 'liqo',
      name: 'slipway-grants',
    });
    return Object.fromEntries(
      Object.entries(configMap?.data ?? {}).map(([entry, json]) => [entry, JSON.parse(json)]),
    );
  }

  /** The credentials in the kubeconfig of one of the consumer's Identities. */
  async credentialsOf(identityName) {
    const secret = await this.consumer.get(secrets, onConsumer(`kubeconfig-${identityName}`));
    return parseKubeconfigSecret(secret).credentials;
  }

  /** The HTTP status that the provider gives to a call in this namespace. */
  codeFor(credentials, namespace) {
    return this.servers[PROVIDER].clientFor(credentials)
      .list(configMaps, { namespace })
      .then(
        () => 200,
        ({ code }) => code,
      );
  }

  /** Everything in a member that is about one peer, by kind and name. */
  tracesOf(peer, member = PROVIDER) {
    const plurals = [
      ...liqoKinds.map(({ plural }) => plural),
      'secrets',
      'rolebindings',
      'clusterrolebindings',
      'certificatesigningrequests',
    ];
    return plurals
      .flatMap(this.servers[member].all)
      .filter(
        ({ metadata: { labels = {} } }) =>
          (labels['liqo.io/remote-cluster-id'] ?? labels['slipway.dev/granted-to']) === peer,
      )
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`)
      .toSorted((a, b) => a.localeCompare(b));
  }

  /** A consumer that is not a member, with a tenant namespace, a nonce and a valid proof. */
  async newGuest({ id = 'guest', nonce = newNonce() } = {}) {
    const namespace = `liqo-tenant-${id}`;
    const labels = { 'liqo.io/remote-cluster-id': id };
    await this.provider.create(namespaces, {
      metadata: { name: namespace, labels: { ...labels, 'liqo.io/tenant-namespace': 'true' } },
    });
    await this.provider.create(secrets, {
      metadata: { namespace, name: 'liqo-nonce', labels: { ...labels, 'liqo.io/nonce': 'true' } },
      data: secretData({ nonce }),
    });
    const key = await newPrivateKey('Ed25519');
    const proof = await proofOf(id, key, nonce);
    const copyLabels = { ...labels, 'liqo.io/replicated': 'true', 'liqo.io/originID': id };
    return {
      id,
      key,
      nonce,
      proof,
      namespace,
      tenantKey: { namespace, name: id },
      csrFor: async (slice) =>
        (await createCsr(loginOf({ consumer: id, slice }), key)).toString('base64'),
      apply: (spec) => this.write(tenants, { namespace, name: id }, { ...proof, ...spec }),
      send: (kind, name, spec) =>
        this.write(
          kind,
          { namespace, name, labels: copyLabels },
          { consumerClusterID: id, ...spec },
        ),
      codeWith: ({ signedCRT }, within = namespace) =>
        this.codeFor({ cert: Buffer.from(signedCRT, 'base64') }, within),
    };
  }

  /** Gives an object on the provider this spec, settles, and returns its status together with its report. */
  async write(kind, metadata, spec) {
    const existing = await this.provider.get(kind, metadata);
    await (existing
      ? this.provider.replace(kind, { ...existing, spec })
      : this.provider.create(kind, { metadata, spec }));
    await this.settle();
    return this.statusOf(kind, metadata);
  }

  async statusOf(kind, key) {
    const object = await this.provider.get(kind, key);
    return { ...object.status, ...lastReportOf(lifecycles[kind.kind], object) };
  }

  async advance(milliseconds) {
    vi.setSystemTime(Date.now() + milliseconds);
    await this.settle();
  }

  /** Runs a pass for every object that is due, until none is. Fails if the objects keep waking each other. */
  async settle() {
    this.passes = [];
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const before = this.passes.length;
      const hasLiqoWritten = await this.runLiqoControllers();
      for (const { cluster, object } of this.#objects()) {
        const subject = subjectOf(lifecycles[object.kind], object, cluster);
        if (!(await this.#isDue(subject))) continue;
        this.passes.push(workflowIdOf(subject));
        await workflows[subject.kind](subject);
      }
      if (this.passes.length === before && !hasLiqoWritten) return;
    }
    throw new Error(`the objects never settle: ${this.passes.slice(-6).join(', ')}`);
  }

  /** True if they have changed anything. */
  async runLiqoControllers() {
    const versions = () =>
      Object.values(this.servers)
        .flatMap(({ memory }) => [...memory.objects.values()])
        .map(({ metadata }) => metadata.resourceVersion)
        .join();
    const before = versions();
    for (const reconcile of this.liqoControllers.values()) await reconcile();
    return versions() !== before;
  }

  #objects() {
    const inMembers = [CONSUMER, PROVIDER].flatMap((cluster) =>
      liqoKinds.flatMap(({ plural }) =>
        this.servers[cluster].all(plural).map((object) => ({ cluster, object })),
      ),
    );
    return [...this.servers.hub.all('peerings').map((object) => ({ object })), ...inMembers];
  }

  #runOf(subject) {
    const id = workflowIdOf(subject);
    if (!this.#runs.has(id)) this.#runs.set(id, {});
    return this.#runs.get(id);
  }

  /** The watcher's rule: the inputs have changed, or there is a new drift. An open run also has its timer. */
  async #isDue(subject) {
    const lifecycle = lifecycles[subject.kind];
    const host = {
      cluster: subject.cluster ?? '',
      reader: this.servers[subject.cluster ?? 'hub'].client,
    };
    const object = await host.reader.get(lifecycle.kind, subject);
    if (!object || isUnmanaged(lifecycle, object)) return false;
    const { inputs, inputsDigest, paused, deleting } = await observe(
      lifecycle,
      object,
      this.hub,
      host,
    );
    if (inputs === undefined || paused) return false;
    const run = this.#runOf(subject);
    if (inputsDigest !== object.status?.observedInputs || run.wakeAt <= Date.now()) return true;
    if (deleting) return false;
    const lastDrift = run.drift;
    run.drift = await lifecycle.findPendingWork(object, this.#caches, host);
    return run.drift !== undefined && run.drift !== lastDrift;
  }

  get #caches() {
    const asOutage = (error) => {
      throw hasCode(error, 401, 403) ? new CacheNotSynced(true) : error;
    };
    return {
      hub: this.hub,
      member: (name) => this.servers[name].client,
      through: (_consumer, kubeconfig) => ({
        get: (...args) =>
          this.connect(parseKubeconfigSecret(kubeconfig))
            .get(...args)
            .catch(asOutage),
      }),
    };
  }

  connect({ server, credentials }) {
    return Object.values(this.servers)
      .find(({ endpoint }) => endpoint.server === server)
      .clientFor(credentials);
  }

  async runPass(subject, steps) {
    const local = (name, ...args) => this.call('local', name, args);
    const seen = await local('prepareAndObserve', subject);
    if (!seen) return;
    const precondition = {
      ...subject,
      requestDigest: seen.requestDigest,
      inputsDigest: seen.inputsDigest,
    };
    const pass = { precondition, inputs: seen.inputs };
    try {
      const outcome = await (seen.deleting ? steps.finalize(pass) : steps.converge(pass)).catch(
        (error) => {
          if (!isStepFailure(error)) throw error;
          return toStalledReport(error);
        },
      );
      this.#runOf(subject).wakeAt = outcome.wakeAt;
      if (outcome.state === 'Finished') {
        if (outcome.leftBehind) this.leftBehind.push(outcome.leftBehind);
        await local('removeFinalizer', precondition, outcome.leftBehind);
      } else await local('report', precondition, outcome);
    } catch (error) {
      if (!isSuperseded(error)) throw error;
    }
  }

  /** Calls an activity, and repeats it after a transient failure. */
  async call(group, name, args, attempts = 45) {
    const context = {
      info: { isLocal: true, activityType: name },
      cancellationSignal: new AbortController().signal,
      log: silent,
    };
    for (let attempt = 1; ; attempt++) {
      try {
        return await asyncLocalStorage.run(context, () => this.#activities[group][name](...args));
      } catch (error) {
        if (error.type !== TRANSIENT || attempt >= attempts) throw error;
      }
    }
  }
}

export const proofOf = async (id, key, nonce) => ({
  clusterID: id,
  publicKey: encodePublicKey(key).toString('base64'),
  signature: signNonce(nonce, key).toString('base64'),
  csr: (await createCsr(loginOf({ consumer: id }), key)).toString('base64'),
});

/** A slice's conditions as `{ Authentication, Resources }`. */
export const conditionsOf = ({ conditions }) =>
  Object.fromEntries(conditions.map(({ type, status }) => [type, status]));
