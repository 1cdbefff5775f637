import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { digest, sortKeys } from '../../../src/common/digest.ts';
import { catchProblem } from '../../../src/common/failures.ts';
import { toJson } from '../../../src/common/json-text.ts';
import { packJson, unpackJson } from '../../../src/kube/packed-json.ts';
import { parseMilli } from '../../../src/kube/quantity.ts';
import { matchesLabels } from '../../../src/kube/selectors.ts';
import { toleratedBy, tolerationOf } from '../../../src/kube/taints.ts';
import { checkEditableInPlace, parseDocuments, toYaml, YAML_FILE } from '../../../src/kube/yaml.ts';
import { countingReads, keys, nested, times } from '../../support/heavy-input.ts';
import { holdsFor } from '../../support/properties.ts';

const lines = (count, line) => times(count, line).join('\n');
const problemWith = (text) => catchProblem(() => parseDocuments(text, 'the text'));

describe('YAML', () => {
  const doubling = (first, next) =>
    `- &a0 ${first}\n${lines(60, (n) => `- &a${n + 1} ${next(`*a${n}`)}`)}`;

  test.for([
    ['a long text', `a: ${'x'.repeat(1024 * 1024)}`, '1,048,576 characters'],
    ['many values', `[${'1,'.repeat(100_000)}]`, '100,000 values'],
    ['many documents', '---\na\n'.repeat(100_000), '100,000 values'],
    ['nested brackets', '['.repeat(50_000), '200 levels'],
    ['one level too many', JSON.stringify(nested(201)), '200 levels'],
    [
      'aliases that double an empty list',
      doubling('[]', (alias) => `[${alias}, ${alias}]`),
      '100,000 values',
    ],
    [
      'aliases of a long text',
      `- &a ${'x'.repeat(50_000)}\n${'- *a\n'.repeat(50)}`,
      '1,048,576 characters',
    ],
    [
      'merges of a large map',
      `- &a ${JSON.stringify(keys(1000))}\n${'- <<: *a\n'.repeat(1000)}`,
      '100,000 values',
    ],
    ['an alias of itself', '&a [*a]', '200 levels'],
    [
      'unindented lines in a deep bracket',
      `${' '.repeat(9000)}a: [${'\n1,'.repeat(9000)}]`,
      '1,048,576 characters',
    ],
  ])('with %s is refused, and the limit is named', ([, text, limit]) => {
    expect(problemWith(text)).toEqual({
      reason: 'InputTooLarge',
      message: expect.stringContaining(`the limit of ${limit};`),
    });
  });

  test.for([
    ['comments', '# a\n'.repeat(25_001), '50,000 YAML tokens'],
    ['escapes', `"${'\\x'.repeat(50_000)}"`, '50,000 YAML tokens'],
    ['directives', '%TAG !a! b\n'.repeat(11), '10 YAML directives'],
  ])('with too many %s is not edited in place', ([, text, limit]) => {
    expect(() => checkEditableInPlace(text, 'the text')).toThrow(`the limit of ${limit};`);
  });

  test('is read up to the limits', () => {
    const [map] = parseDocuments(
      lines(99_999, (n) => `k${n}: v`),
      'the text',
    );
    expect(Object.keys(map)).toHaveLength(99_999);
    expect(problemWith(JSON.stringify(nested(200)))).toBeUndefined();
    expect(problemWith(lines(200, (n) => `${' '.repeat(n)}a:`))).toBeUndefined();
    expect(problemWith(`- &a { b: 1 }\n${'- *a\n'.repeat(1000)}`)).toBeUndefined();
  });

  test("has higher limits in a person's own file", () => {
    expect(parseDocuments(`[${'1,'.repeat(100_000)}]`, 'the file', YAML_FILE)[0]).toHaveLength(
      100_000,
    );
  });

  test.for([
    ['a: [\n  b,\n  "]"\n]\nc: |\n  }\nd: {\n  e: 1\n}', { a: ['b', ']'], c: '}\n', d: { e: 1 } }],
    [
      '[1e3, 1_000, -0x1f, 0o644, 08, 1., e3, 12e4567, 1.2.3, .]',
      [1000, 1000, -31, 420, 8, 1, 'e3', '12e4567', '1.2.3', '.'],
    ],
    [
      '[y, Off, ~, !!str 1, !unknown a, !unknown [b], !!binary YQ==]',
      [true, false, null, '1', 'a', ['b'], 'a'],
    ],
  ])('%j is read as kubectl reads it', ([text, value]) => {
    expect(parseDocuments(text, 'the text')).toEqual([value]);
  });

  test.for(['a: *hunter2', 'a: !!int hunter2', 'a: !hunter2! b', 'a: [\n"hunter2"'])(
    'the error for %j does not quote the text',
    (text) => {
      expect(problemWith(text).reason).toBe('InvalidYAML');
      expect(problemWith(text).message).not.toContain('hunter2');
    },
  );

  test('reads back whatever Slipway writes', async () => {
    const text = fc.oneof(
      fc.string(),
      fc.string({ unit: fc.constantFrom(...'-+._018exobX:yn~<'.split('')), maxLength: 5 }),
    );
    await holdsFor(fc.array(text), (value) => {
      expect(parseDocuments(toYaml(value), 'the text')).toEqual([value]);
    });
  });
});

describe('JSON that is nested deeper than the stack allows', () => {
  const DEPTH = 9000;
  const wrapped = (value) => times(DEPTH, () => 0).reduce((inner) => [inner], value);

  test('is written as JSON.stringify would write it', () => {
    const value = { b: [1, undefined, 'é"\n', {}], a: { 10: null, 9: true, c: undefined }, d: [] };
    expect(() => JSON.stringify(wrapped(value))).toThrow(RangeError);
    for (const replacer of [undefined, sortKeys]) {
      expect(toJson(wrapped(value), replacer)).toBe(
        '['.repeat(DEPTH) + JSON.stringify(value, replacer) + ']'.repeat(DEPTH),
      );
    }
  });

  test('has a digest', () => expect(digest(wrapped(1))).not.toBe(digest(wrapped(2))));
});

test('a stored record is not unpacked beyond its limit', () => {
  const unpack = (packed) => unpackJson(packed, z.string(), { source: 'it', remedy: 'delete it' });
  expect(unpack(packJson('x'.repeat(3_000_000)))).toHaveLength(3_000_000);
  const packed = gzipSync(JSON.stringify('x'.repeat(9_000_000))).toString('base64');
  expect(() => unpack(packed)).toThrow('it unpacks to more than the limit of 8 MiB');
});

test('a quantity has at most 64 characters', () => {
  expect(parseMilli('1'.padStart(64, '0'))).toBe(1000n);
  expect(parseMilli('1'.padStart(65, '0'))).toBeUndefined();
});

test("a selector's labels and values are read once, however many objects it is matched against", () => {
  const { counted, reads } = countingReads();
  const selectors = [
    { matchLabels: counted(keys(100)) },
    { matchExpressions: [{ key: 'a', operator: 'In', values: counted(times(100, String)) }] },
  ];
  const matchAll = () => selectors.map((selector) => matchesLabels(selector, { a: '99' }));
  expect(matchAll()).toEqual([false, true]);
  const once = reads();
  times(10, matchAll);
  expect(reads()).toBe(once);
});

test('the index of tolerations agrees with the search through them', async () => {
  const word = fc.constantFrom(undefined, '', 'a', 'b');
  const effect = fc.constantFrom('NoSchedule', 'NoExecute');
  await holdsFor(
    fc.record({ key: fc.constantFrom('a', 'b'), value: word, effect }),
    fc.array(
      fc.record({
        key: word,
        value: word,
        operator: fc.constantFrom(undefined, 'Equal', 'Exists'),
        effect: fc.oneof(effect, fc.constantFrom(undefined, '')),
      }),
      { maxLength: 3 },
    ),
    (taint, tolerations) => {
      expect(toleratedBy(tolerations)(taint)).toBe(tolerationOf(taint, tolerations) !== undefined);
    },
  );
});
