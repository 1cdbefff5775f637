import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { projectPath, runSlipway } from '../../support/programs.ts';

const textOf = (file) => readFileSync(projectPath(`examples/${file}`), 'utf8');
const example = (file) => parseDocuments(textOf(file), file)[0];
const problemsOf = (document) => validateDocuments([document])[0].problems.join();

describe('validating documents', () => {
  test.each([
    ['claim-aws.yaml', undefined, 'team'],
    ['claim-aws.yaml', 'own', 'own'],
    ['distribution.yaml', undefined, 'team'],
    ['distribution.yaml', '', 'team'],
    ['fleet-upgrade.yaml', undefined, undefined],
    ['fleet-upgrade.yaml', 'own', undefined],
  ])('the object of %s with the namespace %j is in %j', (file, namespace, expected) => {
    const document = example(file);
    document.metadata.namespace = namespace;
    const [{ object }] = validateDocuments([document], 'team');
    expect(object.metadata.name).toBe(document.metadata.name);
    expect(object.metadata.namespace).toBe(expected);
  });

  test('an invalid document has a kind, but gives no object', () => {
    const upgrade = example('fleet-upgrade.yaml');
    delete upgrade.spec.version;
    const [result] = validateDocuments([upgrade]);
    expect(result).toMatchObject({
      outcome: 'invalid',
      kind: { kind: 'FleetUpgrade' },
      problems: ['spec.version: is required'],
    });
    expect(result.object).toBeUndefined();
  });

  test("a misspelt kind in one of Slipway's groups is answered with the kinds that exist", () => {
    expect(problemsOf({ ...example('claim-aws.yaml'), kind: 'Clusterclaim' })).toContain(
      'Slipway serves claim.tmax.io/v1alpha1 ClusterClaim',
    );
  });

  test('a List of more than 500 objects is refused', () => {
    const distribution = example('distribution-list.yaml');
    distribution.spec.resource.items = Array.from({ length: 501 }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `map-${index}` },
    }));
    expect(problemsOf(distribution)).toMatch(/501.*500/);
  });
});

describe.concurrent('slipway validate', () => {
  const claim = textOf('claim-aws.yaml');
  const validate = (input) => runSlipway(['validate', '-f', '-'], { input });

  test('names the object, the field and the way out', async () => {
    expect(await validate(claim.replace('masterNum: 1', 'masterNum: 2'))).toMatchObject({
      status: 1,
      stderr:
        'standard input: ClusterClaim/dev: spec.masterNum: cannot be an even number, because etcd needs a majority; use 1, 3 or 5\n',
    });
  });

  test('names the line of a YAML error', async () => {
    expect((await validate('a: 1\na: 2')).stderr).toContain('(duplicate key); correct line 2');
  });

  test('refuses input without objects', async () => {
    expect(await validate('# nothing')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('holds no objects'),
    });
  });

  test('refuses input of more than 16 MiB', async () => {
    expect((await validate('#'.repeat(17 * 1024 * 1024))).stderr).toContain(
      'standard input is larger than 16 MiB; split it',
    );
  });

  test('accepts the output of kubectl get, and skips other kinds', async () => {
    const [{ metadata, ...rest }] = parseDocuments(claim, 'the test');
    const exported = {
      ...rest,
      metadata: { ...metadata, uid: '1', creationTimestamp: null },
      status: { newer: true },
    };
    const items = [exported, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'x' } }];
    expect(await validate(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }))).toMatchObject(
      { status: 0, stdout: expect.stringMatching(/dev is valid\nNamespace\/x was skipped/) },
    );
  });
});
