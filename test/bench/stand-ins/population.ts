// A member's Nodes and Pods. Each page is made when it is asked for, because all of them would not fit in memory.

const POD_BYTES = 17_000;
const INDEX = '@index@';
const NODE = '@node@';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const NODE_TEXT = JSON.stringify({
  metadata: {
    name: `node-${INDEX}`,
    uid: `node-${INDEX}`,
    resourceVersion: '1',
    labels: { 'kubernetes.io/hostname': `node-${INDEX}`, 'kubernetes.io/os': 'linux' },
  },
  spec: {},
  status: {
    capacity: { cpu: '16', memory: '64Gi', pods: '110' },
    allocatable: { cpu: '15900m', memory: '62Gi', pods: '110' },
    conditions: [{ type: 'Ready', status: 'True' }],
    images: times(50, (index) => ({
      names: [`registry.example/image-${index}@sha256:${'0'.repeat(64)}`],
      sizeBytes: 100_000_000,
    })),
  },
});

/** A real Pod's size comes from many small values, which cost more to parse than one long text. */
function podWith(variables) {
  const env = times(variables, (index) => ({ name: `SETTING_${index}`, value: `value-${index}` }));
  const owned = env.map(({ name }) => [
    `k:{"name":"${name}"}`,
    { '.': {}, 'f:name': {}, 'f:value': {} },
  ]);
  return JSON.stringify({
    metadata: {
      name: `pod-${INDEX}`,
      namespace: 'crowd',
      uid: `pod-${INDEX}`,
      resourceVersion: '1',
      labels: { app: 'crowd', 'statefulset.kubernetes.io/pod-name': `pod-${INDEX}` },
      managedFields: [{ manager: 'controller', fieldsV1: { 'f:env': Object.fromEntries(owned) } }],
    },
    spec: {
      nodeName: `node-${NODE}`,
      containers: [
        {
          name: 'main',
          image: 'registry.example/crowd:1',
          env,
          resources: { requests: { cpu: '100m', memory: '256Mi' } },
        },
      ],
    },
    status: { phase: 'Running' },
  });
}

const POD_TEXT = times(200, podWith).find((text) => text.length >= POD_BYTES);

/** One page of `nodes` or `pods`, as JSON. `size` has the number of each. */
export function pageOf(size, { plural, namespace, limit, continue: token = '0' }) {
  const total = namespace && namespace !== 'crowd' ? 0 : size[plural];
  const first = Number(token);
  const end = Math.min(first + Number(limit ?? total), total);
  const template = plural === 'nodes' ? NODE_TEXT : POD_TEXT;
  const items = times(end - first, (offset) =>
    template.replaceAll(INDEX, first + offset).replace(NODE, (first + offset) % size.nodes),
  );
  const metadata = { resourceVersion: '1', continue: end < total ? String(end) : undefined };
  return `{"metadata":${JSON.stringify(metadata)},"items":[${items.join(',')}]}`;
}
