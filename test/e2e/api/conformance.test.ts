// Compares each kind in `kinds` with the CRD and the samples of the project that it comes from.
import { expect, test } from 'vitest';
import { virtualMachines } from '../../../activities/providers/harvester/resources.ts';
import { apiVersionsOf } from '../../../src/api/kind.ts';
import { crdNameOf, kinds } from '../../../src/api/kinds.ts';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { crdOf } from '../../../src/install/crd.ts';
import { crds } from '../../../src/kube/builtin.ts';
import { groupOf } from '../../../src/kube/refs.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { harvester } from '../../support/providers/harvester.ts';
import { documentsIn, needsReferenceData, textIn } from '../../support/reference-data.ts';
import { hub, findAdmissionError, newNamespace } from '../../support/sandbox/sandbox.ts';

const MUST_BE_REFUSED = /^invalid-|-old-fields\./;

/** Lists every field of a schema as `path: type`. */
function fieldsOf(schema, path = '') {
  const type = schema['x-kubernetes-int-or-string'] ? 'int-or-string' : schema.type;
  return [
    `${path}: ${type}`,
    ...(schema['x-kubernetes-preserve-unknown-fields'] ? [`${path} keeps unknown fields`] : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
      fieldsOf(field, `${path}.${name}`),
    ),
    ...(schema.items ? fieldsOf(schema.items, `${path}[]`) : []),
    ...(typeof schema.additionalProperties === 'object'
      ? fieldsOf(schema.additionalProperties, `${path}.*`)
      : []),
  ];
}

/** The original's enum values that ours does not allow. */
function lostValues(theirs, ours, path = '') {
  const lost = ours?.enum ? (theirs.enum ?? []).filter((value) => !ours.enum.includes(value)) : [];
  return [
    ...lost.map((value) => `${path} = ${value}`),
    ...Object.entries(theirs.properties ?? {}).flatMap(([name, field]) =>
      lostValues(field, ours?.properties?.[name], `${path}.${name}`),
    ),
    ...(theirs.items ? lostValues(theirs.items, ours?.items, `${path}[]`) : []),
  ];
}

const PROVIDER = 'harvester-provider-v0.10.1';
const comparisons = [
  ...kinds
    .filter((kind) => !groupOf(kind).endsWith('slipway.dev'))
    .map((kind) => ({ kind, source: 'upstream-crds' })),
  ...kinds
    .filter(({ kind }) => kind.startsWith('Harvester'))
    .map((kind) => ({ kind, source: PROVIDER })),
];

for (const { kind, source } of comparisons) {
  test(`${kind.kind} has every name, column, field and value that it has in ${source}`, async (context) => {
    needsReferenceData(context);
    const [{ document: original }] = documentsIn(source, (text) =>
      text.includes(`name: ${crdNameOf(kind)}`),
    );
    const served = await hub.get(crds, original.metadata);
    expect(served.spec).toMatchObject({
      group: original.spec.group,
      scope: original.spec.scope,
      names: {
        ...original.spec.names,
        categories: expect.arrayContaining(original.spec.names.categories ?? []),
      },
    });
    expect(served.spec.versions[0].schema).toEqual(
      JSON.parse(JSON.stringify(crdOf(kind).spec.versions[0].schema)),
    );

    for (const theirs of original.spec.versions) {
      const ours = served.spec.versions.find(({ name }) => name === theirs.name);
      const [theirSchema, ourSchema] = [theirs, ours].map(({ schema }) => schema.openAPIV3Schema);
      const pathsOf = ({ additionalPrinterColumns = [] }) =>
        // The original's column for an endpoint indexes an object, and is always empty.
        additionalPrinterColumns.map(({ jsonPath }) =>
          jsonPath.replace(/Endpoint\[0\]$/, 'Endpoint.host'),
        );
      expect(fieldsOf(ourSchema)).toEqual(expect.arrayContaining(fieldsOf(theirSchema)));
      expect(lostValues(theirSchema, ourSchema)).toEqual([]);
      expect(ours.subresources).toEqual(theirs.subresources);
      expect(pathsOf(ours)).toEqual(expect.arrayContaining(pathsOf(theirs)));
    }
  });
}

test("the original projects' samples are accepted, or refused if they are invalid", async (context) => {
  needsReferenceData(context);
  // A file with placeholders is a template. The samples also contain its rendered form.
  const samples = documentsIn(
    'samples',
    (text) => !text.includes('${') && kinds.some(({ apiVersion }) => text.includes(apiVersion)),
  ).filter(({ document }) =>
    kinds.some(
      ({ apiVersion, kind }) => document.apiVersion === apiVersion && document.kind === kind,
    ),
  );
  expect(samples.some(({ file }) => MUST_BE_REFUSED.test(file))).toBe(true);
  expect(samples.some(({ file }) => !MUST_BE_REFUSED.test(file))).toBe(true);
  for (const { file, document: sample } of samples) {
    const document = JSON.parse(JSON.stringify(sample).replaceAll(/<[A-Z_]+>/g, 'default'));
    const refusal = await findAdmissionError(document);
    expect(refusal !== undefined, `${file}: ${refusal}`).toBe(MUST_BE_REFUSED.test(file));
    expect(validateDocuments([document])[0].outcome, file).toBe(refusal ? 'invalid' : 'valid');
  }
});

/** Values for the variables of the provider's templates that have no default. */
const VARIABLES = {
  NAMESPACE: 'default',
  CLUSTER_NAME: 'demo',
  TARGET_HARVESTER_NAMESPACE: 'guests',
  HARVESTER_ENDPOINT: 'https://harvester.example',
  SSH_KEYPAIR: 'default/operators',
  VM_NETWORK: 'default/vlan1',
  VM_IMAGE_NAME: 'default/ubuntu',
  VM_DISK_SIZE: '40Gi',
};

/** Fills in `${NAME}` and `${NAME:-default}` as clusterctl does, the inner ones first. */
const withVariables = (text) =>
  text
    .replaceAll(/\$\{(\w+)\}/g, (_, name) => VARIABLES[name] ?? 'unused')
    .replaceAll(/\$\{\w+:-([^}]*)\}/g, '$1');

test('the templates of the Harvester provider v0.10.1 are accepted as they are, and lose no field', async (context) => {
  needsReferenceData(context);
  const documents = ['cluster-template-kubeadm.yaml', 'clusterclass-harvester-rke2.yaml']
    .flatMap((file) => parseDocuments(withVariables(textIn(`${PROVIDER}/${file}`)), file))
    .filter(({ kind }) => kind.startsWith('Harvester'));
  expect(documents).toHaveLength(6);
  const namespace = await newNamespace();
  for (const document of documents) {
    const kind = kinds.find((each) => each.kind === document.kind);
    const { apiVersion, metadata, spec } = document;
    expect(validateDocuments([document])[0].problems).toEqual([]);
    const key = { namespace, name: metadata.name };
    await hub.create({ ...kind, apiVersion }, { ...document, metadata: { ...metadata, ...key } });
    for (const served of apiVersionsOf(kind)) {
      expect((await hub.get({ ...kind, apiVersion: served }, key)).spec, key.name).toEqual(spec);
    }
    await hub.delete(kind, key);
  }
});

test("the Harvester stand-in validates objects against Harvester's real schemas", async (context) => {
  needsReferenceData(context);
  for (const { document } of documentsIn('harvester-side-crds')) {
    const served = await harvester.get(crds, { name: document.metadata.name });
    const fieldsIn = ({ spec }) =>
      spec.versions.map(({ schema }) =>
        fieldsOf(schema.openAPIV3Schema).toSorted((a, b) => a.localeCompare(b)),
      );
    expect(fieldsIn(served)).toEqual(fieldsIn(document));
  }
  const misspelt = {
    metadata: { namespace: 'kube-system', name: 'misspelt' },
    spec: { runStrategies: 'Always' },
  };
  await expect(harvester.create(virtualMachines, misspelt)).rejects.toThrow(
    'unknown field "spec.runStrategies"',
  );
});
