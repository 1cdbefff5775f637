// Inputs whose parts multiply, for the tests of the limits and for the benchmark.

export const PARENT = { name: 'heavy', namespace: 'team' };

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export const keys = (count, value = 'v') =>
  Object.fromEntries(times(count, (index) => [`k${index}`, value]));

export const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);

export const configMap = (name, fields = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  ...fields,
});

export const listOf = (items) => ({ apiVersion: 'v1', kind: 'List', items });

export const configMaps = (count, fields) =>
  listOf(times(count, (index) => configMap(`c${index}`, fields)));

export const everywhere = (patch) => ({ clusters: {}, patch });

/** 64 KB, which would be 500 objects of 1,000 keys, each patched 200 times. */
export const heavyOverrides = () => ({
  resource: configMaps(500),
  overrides: [
    everywhere({ data: keys(1000) }),
    ...times(199, () => everywhere({ data: { a: '2' } })),
  ],
});

/** Cluster `n` has the label `bit<i>` for each bit that is set in `n`, so each gets its own mix of `byBit`. */
export const labelledClusters = (count) =>
  times(count, (index) => ({
    name: `cluster-${index}`,
    labels: Object.fromEntries(times(11, (bit) => [`bit${bit}`, String((index >> bit) & 1)])),
  }));

export const byBit = (override) =>
  times(11, (bit) => ({ clusters: { matchLabels: { [`bit${bit}`]: '1' } }, ...override(bit) }));

export const podWith = (spec) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'heavy', namespace: 'team' },
  spec,
});

/** Counts work without a clock: `reads` is how often a field of any `counted` object has been read. */
export function countingReads() {
  let reads = 0;
  const get = (target, key) => {
    reads++;
    return target[key];
  };
  return { counted: (object) => new Proxy(object, { get }), reads: () => reads };
}
