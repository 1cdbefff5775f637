import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_DIFF_LENGTH } from '../../../../src/api/approval.ts';
import { digest } from '../../../../src/common/digest.ts';
import { Rendering } from '../../../../src/delivery/content/content.ts';
import { renderedDiff } from '../../../../src/delivery/lifecycles/shared/rendered-diff.ts';
import { hiddenSides } from '../../../../src/delivery/sources/hiding.ts';
import { valuesOn } from '../../../../src/delivery/sources/pins/cluster-values.ts';
import { PinnedRendering } from '../../../../src/delivery/sources/pins/pinned-rendering.ts';
import { sourceObjectsIn } from '../../../../src/delivery/sources/pins/source-objects.ts';
import { redactorOf } from '../../../../src/delivery/sources/redaction.ts';
import { toBase64 } from '../../../../src/kube/builtin.ts';
import { diffLines } from '../../../../src/runtime/approvals/diff.ts';
import { holdsFor } from '../../../support/properties.ts';

describe("hiding a chart's secret values", () => {
  const redact = redactorOf(['planted-old', 'planted-new', '543210']);
  const diffOf = (before, after) => diffLines(hiddenSides({ before, after }, redact)).join('\n');

  test.each([
    ['a whole value', (secret) => ({ a: secret })],
    ['a URL', (secret) => ({ a: `db://app:${secret}@db` })],
    ['a line of a file', (secret) => ({ a: `user: app\npassword: ${secret}\n` })],
    ['base64', (secret) => ({ a: toBase64(secret) })],
    ['a key', (secret) => ({ [secret]: 'a' })],
    ['a list', (secret) => ({ args: ['--password', secret] })],
  ])('in %s it is hidden, and its change shows', (_, withSecret) => {
    const diff = diffOf(withSecret('planted-old'), withSecret('planted-new'));
    expect(diff).not.toMatch(/planted|cGxhbnRl/);
    expect(diff).toMatch(/^-.*\[hidden].* \(before\)[^]*^\+.*\[hidden].* \(after\)/m);
  });

  test('two secrets that overlap leave no part of either', () =>
    expect(redactorOf(['one-two', 'two-three'])('a one-two-three b')).toBe('a [hidden] b'));

  test('a number is hidden too', () => expect(diffOf({}, { pin: 543210 })).not.toContain('543210'));

  test('so is the unknown value that a secret replaces, even in an item that has moved', () => {
    const password = (value) => ({ name: 'PASSWORD', value });
    const diff = diffOf(
      [password('unknown')],
      [{ name: 'A', value: 'b' }, password('planted-new')],
    );
    expect(diff).not.toMatch(/unknown|planted/);
  });

  test('a diff is empty exactly if nothing changes', async () => {
    const text = fc.string({
      unit: fc.constantFrom('planted-old', 'planted-new', '\n'),
      maxLength: 2,
    });
    const side = fc.dictionary(text, fc.oneof(text, fc.constantFrom(543210, '543210')), {
      maxKeys: 2,
    });
    await holdsFor(side, side, (before, after) => {
      expect(diffOf(before, after) === '').toBe(digest(before) === digest(after));
      expect(diffOf(before, after)).not.toMatch(/planted|543210/);
    });
  });
});

const PARENT = { name: 'shop', namespace: 'team' };
const config = (name, data, annotations?) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, annotations },
  data,
});
const clustersNamed = (count) =>
  Array.from({ length: count }, (_, index) => ({ name: `c${index}` }));

/** A stored revision. `render` is the objects of every cluster, or gives those of one. */
function revision(version, render, { values = {}, clusters = clustersNamed(2), ...fields } = {}) {
  const chart = { releaseName: 'shop', values: [values], runsTests: false, timeoutSeconds: 300 };
  const empty = { secrets: [], overrides: [], ignoreFields: [], secretTexts: [] };
  const pin = { ...PARENT, ...empty, salt: '', archive: digest(version), chart, ...fields };
  const outputOf = (objects) => ({ objects: sourceObjectsIn(objects, PARENT, chart) });
  const common = Array.isArray(render) && outputOf(render);
  const renders = clusters.map((cluster) => [
    cluster.name,
    { values: valuesOn(pin, cluster).key, output: common || outputOf(render(cluster.name)) },
  ]);
  return {
    version,
    rendering: new PinnedRendering(digest(pin), pin, { clusters: new Map(renders) }),
  };
}

const diffOf = (before, after, clusters = clustersNamed(2)) =>
  renderedDiff(after, [{ before, clusters, where: '' }]);

describe("an Approval's diff of a chart", () => {
  const same = config('same', { a: 'b' });

  test('has the version, the values, the objects and the hooks', async () => {
    const hook = (event) => config(event, {}, { 'helm.sh/hook': event });
    const hooks = [hook('pre-install'), hook('pre-upgrade')];
    const diff = await diffOf(
      revision('1.0.0', [same, config('page', { size: 'small' }), ...hooks], {
        values: { size: 'small' },
      }),
      revision('2.0.0', [same, config('page', { size: 'large' }), ...hooks, hook('post-delete')], {
        values: { size: 'large' },
      }),
    );
    expect(diff).toMatch(/^These hooks would run: ConfigMap team\/pre-upgrade \(pre-upgrade\)\n/);
    expect(diff).toMatch(/The source would be changed[^]*-version: 1.0.0\n {2}\+version: 2.0.0/);
    expect(diff).toContain('The values would be changed\n  -size: small\n  +size: large');
    expect(diff).toMatch(/ConfigMap team\/page would be changed[^]*\+ {2}size: large/);
    expect(diff).toContain('The hook ConfigMap team/post-delete would be added');
    expect(diff).not.toMatch(/same|pre-install/);
  });

  test('shows once what all clusters get, and names the clusters that differ or are left out', async () => {
    const clusters = clustersNamed(13);
    const rendered = { clusters: clusters.slice(0, 12) };
    const after = revision('1.0.0', (name) => [same, config('own', { name })], rendered);
    const diff = await diffOf(undefined, after, clusters);
    expect(diff.match(/team\/same.*/g)).toEqual(['team/same would be added']);
    expect(diff).toMatch(/ConfigMap team\/own on c9 would be added[^]*name: c9/);
    expect(diff).toContain('[not shown: the objects for c10, c11, which may differ');
    expect(diff).toContain('[not shown: the objects for c12: The source has not been rendered');
  });

  test('hides values that come from a Secret or go into one, on both sides', async () => {
    const withPasswords = (fromSecret, inline, short) =>
      revision(
        '1.0.0',
        [
          config('page', { url: `db://${fromSecret}@db` }),
          { ...config('login', { password: toBase64(inline) }), kind: 'Secret' },
        ],
        { values: { fromSecret, inline, short, size: 'small' }, secretTexts: [fromSecret, short] },
      );
    const diff = await diffOf(
      withPasswords('planted-1', 'planted-2', 'xq'),
      withPasswords('planted-3', 'planted-4', 'zq'),
    );
    expect(diff).not.toMatch(/planted|cGxhbnRl|xq|zq/);
    expect(diff).toContain('size: small');
    expect(diff).toMatch(/\+inline: "\[hidden] \(after\)"[^]*url: db:\/\/\[hidden]@db \(after\)/);
  });

  test('compares a chart with the inline objects that it replaces', async () => {
    const content = {
      resource: { apiVersion: 'v1', kind: 'List', items: [same, config('old', {})] },
    };
    const diff = await diffOf(
      { content, rendering: new Rendering(content, PARENT) },
      revision('1.0.0', [same]),
    );
    expect(diff).toContain('ConfigMap team/old would be removed');
    expect(diff).not.toContain('same');
  });

  test.each([
    [
      'spec.overrides[0] would be added',
      { overrides: [{ clusters: { names: ['later'] }, values: { a: 1 } }] },
    ],
    ['The source would be changed', { archive: 'published again' }],
    ['This is a new revision', { secretTexts: ['now from a Secret'] }],
  ])('says "%s" although no object changes', async (text, fields) =>
    expect(await diffOf(revision('1.0.0', [same]), revision('1.0.0', [same], fields))).toContain(
      text,
    ),
  );

  test('is empty for the revision that the clusters hold', async () =>
    expect(await diffOf(revision('1.0.0', [same]), revision('1.0.0', [same]))).toBe(''));

  test('shows the version and the values beside a thousand changed objects', async () => {
    const [before, after] = ['1.0.0', '2.0.0'].map((version) => {
      const objects = Array.from({ length: 1000 }, (_, index) =>
        config(`map-${index}`, { version }),
      );
      return revision(version, objects, { values: { tag: version } });
    });
    const diff = await diffOf(before, after);
    expect(diff).toMatch(/\+version: 2.0.0[^]*\+tag: 2.0.0[^]*\[not shown: \d+ more changes]$/);
    expect(diff.length).toBeLessThanOrEqual(MAX_DIFF_LENGTH);
  });

  test('shows a large object although the clusters have thousands of lines of keys', async () => {
    const secretTexts = Array.from({ length: 3000 }, (_, index) => digest(index));
    const objects = [config('large', { a: secretTexts[7], filler: 'line\n'.repeat(5000) })];
    expect(await diffOf(undefined, revision('1.0.0', objects, { secretTexts }))).toContain(
      'a: "[hidden]"',
    );
  });

  test('only names an object that has to be searched for too many secret values', async () => {
    const secretTexts = Array.from({ length: 2000 }, (_, index) => `planted-${index}`);
    const objects = [
      config('large', { all: secretTexts.join() }),
      config('small', { a: 'planted-7' }),
    ];
    const diff = await diffOf(undefined, revision('1.0.0', objects, { secretTexts }));
    expect(diff).toContain(
      'ConfigMap team/large would be added\n  [not shown: too large to compare]',
    );
    expect(diff).toContain('a: "[hidden]"');
    expect(diff).not.toContain('planted');
    expect(diff.length).toBeLessThan(MAX_DIFF_LENGTH);
  });
});
