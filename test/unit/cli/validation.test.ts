import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { needsServerSideApply } from '../../../src/cli/manifests/sizes.ts';
import {
  validateDocuments,
  withHealthChecksParsed,
} from '../../../src/cli/manifests/validation.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { projectPath, runSlipway } from '../../support/programs.ts';

const textOf = (file) => readFileSync(projectPath(`examples/${file}`), 'utf8');
const example = (file) => parseDocuments(textOf(file), file)[0];
const problemsOf = (document) => validateDocuments([document])[0].problems.join();

describe('validating documents', () => {
  test.each([
    ['', { values: { zone: '${slipway.labels.zone}', text: '$${slipway.other}' } }],
    ['${slipway.clustername} has no value', { values: { name: '${slipway.clustername}' } }],
    ['credentials belong in a Repository', { repo: 'https://me:secret@charts.example.com' }],
    ['helm.repo needs helm.chart', { chart: null }],
  ])("a chart's problem is %j with %j", (problem, helm) => {
    const distribution = example('distribution-helm.yaml');
    Object.assign(distribution.spec.source.helm, helm);
    expect(problemsOf(distribution)).toEqual(problem && expect.stringContaining(problem));
  });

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

  const withItems = (count, itemAt) => {
    const distribution = example('distribution-list.yaml');
    distribution.spec.resource.items = Array.from({ length: count }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `item-${index}` },
      ...itemAt?.(index),
    }));
    return distribution;
  };
  const withText = (text, spec) => {
    const distribution = withItems(1, () => ({ data: { text } }));
    return { ...distribution, spec: { ...distribution.spec, ...spec } };
  };
  const named = (count) => ({
    includedClusters: { list: Array.from({ length: count }, (_, n) => ({ name: `edge-${n}` })) },
  });
  const KIB = 1024;

  test.for([
    ['a List of 5,000 objects', () => withItems(5000)],
    ['1,500 KiB for a few clusters', () => withText('x'.repeat(1500 * KIB), { targets: named(3) })],
  ])('%s is valid', ([, document]) => {
    expect(problemsOf(document())).toBe('');
  });

  test.for([
    ['a List of 5,001 objects', () => withItems(5001), /5,?001.*5,?000/],
    ['what the hub would refuse', () => withText('x'.repeat(1600 * KIB)), /1,601 KiB.*1,536 KiB/],
    ['what leaves no room for a status', () => withText('x'.repeat(1530 * KIB)), /status needs/],
    ['text that the hub stores as escapes', () => withText('<>&'.repeat(100 * KIB)), /1,801 KiB/],
    [
      'what leaves no room for its clusters',
      () => withText('x'.repeat(1400 * KIB), { targets: named(1000) }),
      /for 1000 clusters/,
    ],
    [
      'more Jobs on more clusters than status can record',
      () => {
        const distribution = withItems(100, () => ({ apiVersion: 'batch/v1', kind: 'Job' }));
        return { ...distribution, spec: { ...distribution.spec, targets: named(1000) } };
      },
      /100 Jobs on 1000 clusters/,
    ],
    [
      'a revision that no Secret holds',
      () => withText(randomBytes(1100 * KIB).toString('base64'), { rollout: {} }),
      /even when compressed/,
    ],
    [
      'long annotations',
      () => ({
        ...example('fleet-upgrade.yaml'),
        metadata: { name: 'all', annotations: { note: 'x'.repeat(300 * KIB) } },
      }),
      /annotations.*256 KiB/,
    ],
  ])('%s is refused for its size', ([, document, problem]) => {
    expect(problemsOf(document())).toMatch(problem);
  });

  test('what kubectl could not copy into an annotation needs a server-side apply', () => {
    const needs = (length) => needsServerSideApply(withText('x'.repeat(length)));
    expect([needs(250 * KIB), needs(260 * KIB)]).toEqual([false, true]);
  });

  test('a health check that does not parse is refused', async () => {
    const healthChecks = [{ apiVersion: 'example.com/v1', kind: 'Widget', current: 'status.(' }];
    const [result] = validateDocuments([withText('', { healthChecks })]);
    expect(await withHealthChecksParsed(result)).toMatchObject({
      outcome: 'invalid',
      problems: [expect.stringContaining('is not valid CEL')],
    });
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
