// An API server in memory, behind the real client, for tests that make thousands of calls.
import { KubeClient } from '../../../src/kube/client.ts';
import { ApiError } from '../../../src/kube/errors.ts';

const kind = (name, namespaced = true) => ({
  kind: name,
  name: `${name.toLowerCase().replace(/y$/, 'ie')}s`,
  namespaced,
  verbs: ['patch', 'list', 'delete'],
});

const SERVED = {
  v1: [
    ...['ConfigMap', 'Secret', 'PersistentVolumeClaim'].map((name) => kind(name)),
    ...['Pod', 'Service', 'ServiceAccount', 'Endpoints', 'LimitRange'].map((name) => kind(name)),
    ...['Namespace', 'PersistentVolume'].map((name) => kind(name, false)),
  ],
  'apps/v1': [kind('Deployment')],
  'batch/v1': [kind('Job'), kind('CronJob')],
  'policy/v1': [kind('PodDisruptionBudget')],
  'networking.k8s.io/v1': [kind('NetworkPolicy'), { ...kind('Ingress'), name: 'ingresses' }],
  'rbac.authorization.k8s.io/v1': [kind('Role'), kind('RoleBinding')],
  'slipway.dev/v1alpha1': [kind('ProvisionedCluster')],
  'apiextensions.k8s.io/v1': [kind('CustomResourceDefinition', false)],
  'example.com/v1': [kind('Widget')],
};

const PATH =
  /^\/(?:api\/(v1)|apis\/([^/]+\/[^/]+))(?:\/namespaces\/([^/]+)(?=\/))?(?:\/([^/]+))?(?:\/([^/]+))?(\/status)?$/;

function mergePatch(base, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = mergePatch(result[key], value);
  }
  return result;
}

export class MemoryServer {
  /** By `plural/namespace/name`. */
  objects = new Map();
  /** Is told of each object that goes, also of those that go with their Namespace or CRD. */
  onDelete = () => {};
  /** Runs before each request, and may throw in its place. An impersonated request has a `user`. */
  onRequest = async () => {};
  /** Runs once a request has taken effect, and may throw in place of the answer. */
  onAnswer = () => {};
  #version = 1;

  constructor(name) {
    const json = async (request) => {
      await this.onRequest(request);
      const body = request.body && JSON.parse(JSON.stringify(request.body));
      const answer = structuredClone(this.#answer({ ...request, body }));
      this.onAnswer(request);
      return answer;
    };
    const endpoint = { server: name };
    const as = ({ user }) => ({ endpoint, json: (request) => json({ ...request, user }) });
    this.client = new KubeClient({ endpoint, json, as }, new Map());
  }

  all = (plural) =>
    [...this.objects].flatMap(([key, object]) => (key.startsWith(`${plural}/`) ? [object] : []));

  #answer({ method, path, query, body, contentType }) {
    if (path.endsWith('/selfsubjectaccessreviews')) return { status: { allowed: true } };
    if (path === '/version') return { gitVersion: 'v1.33.0' };
    if (path === '/api') return { versions: ['v1'] };
    if (path === '/apis') {
      const groups = Object.keys(SERVED)
        .slice(1)
        .map((groupVersion) => ({
          name: groupVersion.split('/')[0],
          versions: [{ groupVersion }],
        }));
      return { groups };
    }
    const [, core, group, namespace = '', plural, name = body?.metadata.name, status] =
      PATH.exec(path);
    if (!plural && !SERVED[core ?? group]) throw new ApiError(404, {});
    if (!plural) return { resources: SERVED[core ?? group] };
    if (!name) {
      const isIn = ({ metadata }) => !namespace || metadata.namespace === namespace;
      // Of the selectors, only the one that asks whether a label exists is served.
      const label = /^[^=,!]+$/.exec(query?.labelSelector ?? '')?.[0];
      const hasLabel = ({ metadata }) => !label || label in (metadata.labels ?? {});
      return { metadata: {}, items: this.all(plural).filter(isIn).filter(hasLabel) };
    }
    const key = `${plural}/${namespace}/${name}`;
    const live = this.objects.get(key);
    const creates = method === 'POST' || contentType?.includes('apply');
    if (!live && !creates) throw new ApiError(404, { details: { kind: plural } });
    if (method === 'GET') return live;
    const { resourceVersion = live?.metadata.resourceVersion } =
      body.preconditions ?? body.metadata ?? {};
    if (live && (method === 'POST' || resourceVersion !== live.metadata.resourceVersion)) {
      throw new ApiError(409, {});
    }
    if (method === 'DELETE') return this.#delete(key, live);
    const next = creates || method === 'PUT' ? body : mergePatch(live, body);
    return query?.dryRun
      ? next
      : this.#store(key, live, status ? { ...live, status: next.status } : next);
  }

  #store(key, live, next) {
    const { uid = `uid-${this.#version}`, resourceVersion, generation = 0 } = live?.metadata ?? {};
    const hasNewSpec = JSON.stringify(next.spec) !== JSON.stringify(live?.spec);
    const metadata = { ...next.metadata, uid, resourceVersion };
    if (next.spec) metadata.generation = generation + Number(hasNewSpec);
    if (JSON.stringify({ ...next, metadata }) === JSON.stringify(live)) return live;
    this.objects.set(key, {
      ...next,
      metadata: { ...metadata, resourceVersion: String(++this.#version) },
    });
    return this.objects.get(key);
  }

  #delete(key, { kind: deleted, metadata: { name } }) {
    for (const [other, object] of this.objects) {
      const isInside =
        (deleted === 'Namespace' && object.metadata.namespace === name) ||
        (deleted === 'CustomResourceDefinition' && other.startsWith(`${name.split('.')[0]}/`));
      if (other !== key && !isInside) continue;
      this.onDelete(object, { isCascade: isInside });
      this.objects.delete(other);
    }
    return {};
  }
}
