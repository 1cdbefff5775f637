import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { buildOfSources, isCurrent, ownBuild, VERSION } from '../../../src/common/build.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { subjectOfWorkflowId, workflowIdOf } from '../../../temporal/contract.ts';
import { textOf } from '../../support/manual.ts';

test('an edit to what a worker runs makes another build, and one to the command line does not', () => {
  const root = mkdtempSync(join(tmpdir(), 'slipway-sources-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of ['activities', 'src/cli', 'temporal', 'workers', 'workflows']) {
    mkdirSync(join(root, folder), { recursive: true });
  }
  const after = (file, text) => (writeFileSync(join(root, file), text), buildOfSources(root));
  const first = after('workflows/cluster.ts', 'one');
  expect(after('src/cli/status.ts', 'new')).toBe(first);
  expect(after('workflows/cluster.ts', 'two')).not.toBe(first);
});

test('SLIPWAY_BUILD names the build, if a task queue can carry that name', () => {
  expect(ownBuild({})).toBe(buildOfSources());
  expect(ownBuild({ SLIPWAY_BUILD: '1.0.0-rc.1' })).toBe('1.0.0-rc.1');
  expect(() => ownBuild({ SLIPWAY_BUILD: "it's" })).toThrow('letters, digits');
});

test('a record of only the version stands for every build of that version', () => {
  const records = [`${VERSION}-a`, VERSION, `${VERSION}-b`, '9.9.9'];
  expect(records.map((record) => isCurrent(`${VERSION}-a`, record))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test('the chart and the changelog are of the version of the package', () => {
  expect(parseDocuments(textOf('deploy/chart/Chart.yaml'), 'the chart')).toMatchObject([
    { version: VERSION, appVersion: VERSION },
  ]);
  expect(textOf('CHANGELOG.md')).toContain(`## ${VERSION}\n`);
});

test.each([
  { kind: 'Cluster', name: 'dev.team' },
  { kind: 'Distribution', namespace: 'team', name: 'web' },
  { kind: 'Tenant', cluster: 'edge', name: 'peer' },
  { kind: 'Identity', cluster: 'edge', namespace: 'liqo-tenant', name: 'peer' },
])('the workflow id of a $kind leads back to it', (subject) => {
  expect(subjectOfWorkflowId(workflowIdOf(subject))).toEqual(subject);
});

test("a machine's workflow id leads to no object", () => {
  expect(subjectOfWorkflowId('machine/team/dev/master-1')).toBeUndefined();
});
