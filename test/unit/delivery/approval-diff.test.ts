import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_DIFF_LENGTH } from '../../../src/api/approval.ts';
import { changesBetween } from '../../../src/delivery/content/content-changes.ts';
import { boundedDiff } from '../../../src/runtime/approvals/diff.ts';
import { holdsFor } from '../../support/properties.ts';

const object = (kind, name, fields) => ({ apiVersion: 'v1', kind, metadata: { name }, ...fields });
const config = (name, data) => object('ConfigMap', name, { data });
const content = (items, overrides) => ({
  resource: { apiVersion: 'v1', kind: 'List', items },
  overrides,
});
const diffOf = (before, after) =>
  boundedDiff(changesBetween(before, after, { namespace: 'team', name: 'app' }));

test('the diff shows what is added, changed and removed, and nothing else', () => {
  const same = config('same', { a: '1' });
  const before = content([same, config('edited', { a: '1' }), config('gone', {})]);
  const after = content(
    [same, config('edited', { a: '2' })],
    [{ clusters: { names: ['later'] }, patch: { data: { a: '3' } } }],
  );
  const diff = diffOf(before, after);
  expect(diff).toMatch(
    /^ConfigMap team\/edited would be changed\n.*\n.*\n {2}- {2}a: "1"\n {2}\+ {2}a: "2"/,
  );
  expect(diff).toContain('ConfigMap team/gone would be removed');
  expect(diff).toMatch(/spec.overrides\[0] would be added[^]*later[^]*a: "3"/);
  expect(diff).not.toContain('same');
});

const login = (fields) => object('Secret', 'login', fields);
const patched = (override) =>
  content([login({ stringData: { password: 'x' } })], [{ clusters: {}, ...override }]);
const base64 = (text) => Buffer.from(text).toString('base64');

test.each([
  ['stringData', (password) => content([login({ stringData: { password } })])],
  ['data', (password) => content([login({ data: { password: base64(password) } })])],
  ['a misspelt field', (password) => content([login({ stringdata: { password } })])],
  ['a merge patch', (password) => patched({ patch: { stringData: { password } } })],
  [
    'a JSON patch',
    (value) => patched({ jsonPatch: [{ op: 'add', path: '/stringData/password', value }] }),
  ],
  [
    'a JSON patch of the whole map',
    (password) => patched({ jsonPatch: [{ op: 'add', path: '/stringData', value: { password } }] }),
  ],
  [
    'another object',
    (password) =>
      content([object('Bundle', 'b', { spec: { all: [login({ stringData: { password } })] } })]),
  ],
])("a Secret's value in %s is hidden, but its change shows", (_, withPassword) => {
  const diff = diffOf(withPassword('planted-old'), withPassword('planted-new'));
  expect(diff).not.toMatch(/planted|cGxhbnRl/);
  expect(diff).toMatch(/- .*\*\*\* \(before\)[^]*\+ .*\*\*\* \(after\)/);
});

test('a Secret beside a workload does not hide what an override does to the workload', () => {
  const items = [login({ stringData: { password: 'x' } }), object('Pod', 'login', { spec: {} })];
  expect(
    diffOf(undefined, content(items, [{ clusters: {}, patch: { spec: { hostPID: true } } }])),
  ).toContain('hostPID: true');
});

test('a long change does not push a short one out of sight', () => {
  const padding = Object.fromEntries(
    Array.from({ length: 3000 }, (_, index) => [`key${index}`, 'padding']),
  );
  const diff = diffOf(undefined, content([config('a', padding), config('z', { admin: 'true' })]));
  expect(diff).toContain('admin: "true"');
  expect(diff).toMatch(/\[not shown: \d+ more lines]/);
});

test('every diff fits an Approval, and says so if it leaves something out', async () => {
  const sizes = fc.record({
    changes: fc.constantFrom(1, 7, 700),
    lines: fc.constantFrom(1, 30),
    width: fc.constantFrom(1, 90, 9000),
    name: fc.constantFrom(1, 600),
  });
  await holdsFor(sizes, ({ changes, lines, width, name }) => {
    const after = Array.from({ length: changes === 700 ? 1 : lines }, () => 'v'.repeat(width));
    const diff = boundedDiff(
      Array.from({ length: changes }, () => ({ what: 'n'.repeat(name), after })),
    );
    expect(diff.length).toBeLessThanOrEqual(MAX_DIFF_LENGTH);
    const shown = diff.split('\n').filter((line) => line === `  +- ${after[0]}`).length;
    expect(diff.includes('[not shown')).toBe(shown < changes * after.length);
  });
});
