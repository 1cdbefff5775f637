// Charts as functions, for the tests of generated fields. Their randomness is seeded.
import { hash } from 'node:crypto';
import { generatedFields, keepGenerated } from '../../../src/delivery/sources/helm/generated.ts';
import { fromBase64, secretData } from '../../../src/kube/builtin.ts';
import { times } from '../heavy-input.ts';

const ASCII = times(95, (index) => String.fromCharCode(32 + index)).join('');
export const ALPHABETS = {
  ascii: ASCII,
  alphaNum: ASCII.replace(/[^A-Za-z0-9]/g, ''),
  hex: '0123456789abcdef',
  numeric: '0123456789',
};

/** Returns a function like sprig's `randAlphaNum`. */
export function seeded(seed) {
  let count = 0;
  const next = () => hash('md5', `${seed}/${count++}`, 'buffer').readUInt32BE();
  return (length = 16, alphabet = ALPHABETS.alphaNum) =>
    times(length, () => alphabet[next() % alphabet.length]).join('');
}

export const random = seeded('charts');

export const objectOf = (kind, name, fields, metadata) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'apps', ...metadata },
  ...fields,
});

export const secret = (texts, name = 'auth', metadata = {}) =>
  objectOf('Secret', name, { data: secretData(texts) }, metadata);

export const workload = ({ annotations = {}, ...container }, spec) =>
  objectOf('Deployment', 'web', {
    spec: {
      ...spec,
      template: {
        metadata: { annotations },
        spec: { containers: [{ name: 'web', ...container }] },
      },
    },
  });

export const textsOf = ({ data = {}, stringData }) => ({
  ...Object.fromEntries(Object.entries(data).map(([key, text]) => [key, fromBase64(text)])),
  ...stringData,
});

/** Renders the chart twice, and returns the result as it would be read from the store. */
export async function release(chart, earlier = [], values) {
  const [fresh, twin] = [await chart(), await chart()];
  const kept = JSON.parse(JSON.stringify(await keepGenerated(fresh, [twin], earlier, values)));
  return { objects: kept.objects, generated: generatedFields.parse(kept.generated) };
}

/** The objects as a member's API server would return them. */
export const asLive = ({ objects }) => ({
  objects: objects.map(({ stringData, ...object }) => ({
    ...object,
    ...(stringData && { data: { ...object.data, ...secretData(stringData) } }),
    metadata: { ...object.metadata, uid: 'live', labels: { managed: 'Helm' } },
  })),
});
