import { hash, randomUUID } from 'node:crypto';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  generatedTextsIn,
  keepGenerated,
  objectsWithGeneratedFields,
} from '../../../../src/delivery/sources/helm/generated.ts';
import { toBase64 } from '../../../../src/kube/builtin.ts';
import { countingReads, times } from '../../../support/heavy-input.ts';
import { holdsForAsync } from '../../../support/properties.ts';
import {
  ALPHABETS,
  asLive,
  objectOf,
  random,
  release,
  secret,
  seeded,
  textsOf,
  workload,
} from '../../../support/sources/generated.ts';

const ascii = () => random(20, ALPHABETS.ascii);
const containerOf = (object) => object.spec.template.spec.containers[0];

/** Keeps the first sample of each list, with the others as its twins. */
function keepSamples(textOf, samples, earlier = []) {
  const [fresh, ...twins] = samples.map((sample) => [secret({ text: textOf(sample) })]);
  return keepGenerated(fresh, twins, earlier);
}
const textIn = ({ objects }) => textsOf(objects[0]).text;

describe('what is found', () => {
  test('is the objects that differ, and an install returns them as they are', async () => {
    const chart = () => [secret({ user: 'bob' }, 'user'), secret({ password: random() })];
    const [fresh, twin] = [chart(), chart()];
    expect(objectsWithGeneratedFields(fresh, twin)).toEqual([fresh[1]]);
    const kept = await keepGenerated(fresh, [twin], []);
    expect(kept.objects.map((object, index) => object === fresh[index])).toEqual([true, true]);
    expect(generatedTextsIn(kept)).toContain(textsOf(fresh[1]).password);
    expect(kept.generated).toEqual([
      { object: 'Secret/apps/auth', path: ['data', 'password'], spans: [[0, 16]] },
    ]);
  });

  test('includes an object with a generated key, so that no two clusters share it', () => {
    const chart = () => [secret({ [random()]: random() })];
    expect(objectsWithGeneratedFields(chart(), chart())).toHaveLength(1);
  });

  test.each([
    ['words', (names) => [secret({ text: names.join(',') })]],
    ['lines', (names) => [secret({ text: names.map((name) => `${name}=on`).join('\n') })]],
    ['arguments', (names) => [workload({ args: names })]],
    ['variables', (names) => [workload({ env: names.map((name) => ({ name, value: name })) })]],
    ['objects', (names) => names.map((name) => secret({ name }, name))],
  ])('is not the order of %s, which therefore follow a later change', async (_, chart) => {
    const [fresh, twin] = [chart(['a', 'b', 'c']), chart(['c', 'a', 'b'])];
    expect(objectsWithGeneratedFields(fresh, twin)).toEqual([]);
    const earlier = await keepGenerated(fresh, [twin], []);
    const next = chart(['b', 'd', 'a']);
    const kept = await keepGenerated(next, [chart(['a', 'b', 'd'])], [earlier]);
    expect(kept).toEqual({ objects: next, generated: [] });
  });
});

describe('a text that mixes generated and given parts', () => {
  const json = (value) => JSON.stringify(value);
  // Each row is the text before and after an upgrade. `a` and `b` are generated.
  const UPGRADES = [
    ['a new host', (a) => `pg://bob:${a}@db1/app`, (a) => `pg://bob:${a}@db2/app`],
    ['a new user', (a) => `pg://bob:${a}@db`, (a) => `pg://alice:${a}@db`],
    ['a new port', (a) => `${a}:1`, (a) => `${a}:2`],
    ['a flag that touches it', (a) => `mysql -p${a} one`, (a) => `mysql -p${a} two`],
    ['two values', (a, b) => `pg://${a}:${b}@one.example`, (a, b) => `pg://${a}:${b}@two.example`],
    ['new lines', (a) => `[db]\npassword=${a}\n`, (a) => `x=1\n[db]\nssl=on\npassword=${a}\ny=2`],
    ['lines that swap', (a, b) => `one=${a}\ntwo=${b}`, (a, b) => `two=${b}\none=${a}`],
    ['a line that goes', (a, b) => `one=${a}\ntwo=${b}`, (_, b) => `two=${b}`],
    ['JSON', (a, b) => json({ a, size: 1, b }), (a, b) => json({ a, size: 2, b })],
    [
      'padding after both',
      (a, b) => `["${a}==","${b}==","one"]`,
      (a, b) => `["${a}==","${b}==","two"]`,
    ],
    ['text that is not ASCII', (a) => `é=1\nclé=${a}`, (a) => `é=✓\nclé=${a}`],
    [
      'base64 within it',
      (a) => json({ auth: toBase64(`robot:${a}`) }),
      (a) => json({ auth: toBase64(`builder:${a}`) }),
    ],
  ];

  describe.each([
    ['an upgrade', (earlier) => earlier],
    ['a takeover', asLive],
  ])('keeps the one and changes the other in %s', (_, seenAs) => {
    test.each(UPGRADES)('with %s', async (__, before, after) => {
      const pairs = () => times(2, () => [random(), random()]);
      const first = pairs();
      const earlier = await keepSamples((pair) => before(...pair), first);
      const kept = await keepSamples((pair) => after(...pair), pairs(), [seenAs(earlier)]);
      expect(textIn(kept)).toBe(after(...first[0]));
    });
  });

  test.each([
    ['before', (name) => `${name}:\n  password: ${random()}\n`],
    ['after', (name) => `- password: ${random()}\n  username: ${name}\n`],
  ])('tells values apart by the name %s them', async (_, entry) => {
    const chart = (names) => () => [secret({ text: `users:\n${names.map(entry).join('')}` })];
    const earlier = await release(chart(['ann', 'bob']));
    const kept = await release(chart(['new', 'ann', 'next', 'bob']), [earlier]);
    const passwordsIn = (result) => textIn(result).match(/(?<=password: )\w+/g);
    const [, ann, , bob] = passwordsIn(kept);
    expect([ann, bob]).toEqual(passwordsIn(earlier));
    expect(new Set(passwordsIn(kept)).size).toBe(4);
  });

  test('keeps the values of lines that come in any order', async () => {
    const textOf = (names) => names.replace(/./g, (name) => `${name}=${random()}\n`);
    const earlier = await keepSamples(textOf, ['ab', 'ba']);
    const kept = await keepSamples(textOf, ['cba', 'acb'], [earlier]);
    expect(
      textIn(kept)
        .match(/^[ab]=.*/gm)
        .toReversed(),
    ).toEqual(textIn(earlier).match(/.+/g));
  });

  describe.each([
    ['alone', (password) => password],
    ['in a URL', (password) => `pg://bob:${password}@db`],
  ])('never changes a password %s when samples agree by chance', (_, textOf) => {
    const PLAIN = ['Hq3Lw8Zt', 'm5Rb2Yc7'];
    test.each([
      ['at the start, at first', ['aK9dT4xP', 'aW2nB7vE'], PLAIN],
      ['at the end, later', PLAIN, ['K9dT4xPa', 'W2nB7vEa']],
      ['both times', ['aK9dT4xP', 'aW2nB7vE'], ['bq3Lw8Zt', 'b5Rb2Yc7']],
      ['in digits', ['12345678', '12390418'], ['98176254', '98132904']],
      ['in punctuation', ['!K9 T4x:', '!W2n{7v:'], ['@q3L"8Z@', '@5R 2Yc@']],
      ['in a separator, at first', ['K9dT;4xPa', 'W2nB;7vEb'], ['Hq3L"w8Zt', 'm5R 2Yc7!']],
      ['in a separator, later', ['Hq3L"w8Zt', 'm5R 2Yc7!'], ['K9dT;4xPa', 'W2nB;7vEb']],
      ['in the middle', ['K9d; 4xP', 'W2n; 7vE'], PLAIN],
    ])('%s', async (__, first, second) => {
      const earlier = await keepSamples(textOf, first);
      for (const seen of [earlier, asLive(earlier)]) {
        expect(textIn(await keepSamples(textOf, second, [seen]))).toBe(textOf(first[0]));
      }
    });
  });

  test('holds over a series of upgrades, for any alphabet', async () => {
    const name = fc.stringMatching(/^[a-z]{3,8}$/);
    const upgrade = fc.record({ user: name, host: name, twins: fc.integer({ min: 1, max: 2 }) });
    await holdsForAsync(
      fc.integer(),
      fc.constantFrom(...Object.values(ALPHABETS)),
      fc.integer({ min: 10, max: 40 }),
      fc.array(upgrade, { minLength: 2, maxLength: 3 }),
      async (seed, alphabet, length, upgrades) => {
        const next = seeded(seed);
        const chart = ({ user, host }, [own, inUrl, inFile]) => [
          secret({
            own,
            copy: `${user} ${own} ${host}`,
            url: `pg://${user}:${inUrl}@${host}/app`,
            file: `user = ${user}\npassword = ${inFile}\nhost = ${host}\n`,
          }),
        ];
        let [earlier, passwords] = [[], undefined];
        for (const given of upgrades) {
          const samples = times(1 + given.twins, () => times(3, () => next(length, alphabet)));
          passwords ??= samples[0];
          const [fresh, ...twins] = samples.map((sample) => chart(given, sample));
          earlier = [await keepGenerated(fresh, twins, earlier)];
          expect(textsOf(earlier[0].objects[0])).toEqual(textsOf(chart(given, passwords)[0]));
        }
      },
    );
  });
});

describe('an upgrade', () => {
  const bytes = () => hash('sha256', random(), 'base64');

  test.each([
    ['punctuation', () => secret({ key: ascii() })],
    ['bytes', () => objectOf('Secret', 'auth', { data: { key: bytes() } })],
    ['base64 of bytes', () => secret({ key: bytes() })],
    ['base64 of a password', () => secret({ key: toBase64(random(32)) })],
    ['a UUID', () => secret({ key: `id ${randomUUID()}` })],
    ['a number', () => objectOf('Service', 'web', { port: Number(`3${random(4, '12345')}`) })],
  ])('keeps %s', async (_, make) => {
    const earlier = await release(() => [make()]);
    for (const seen of [earlier, asLive(earlier)]) {
      expect((await release(() => [make()], [seen])).objects).toEqual(earlier.objects);
    }
  });

  test('keeps the time of the install, with its date', async () => {
    const textOf = (time) => `${time} +0000 UTC m=+0.05`;
    const earlier = await keepSamples(textOf, ['2026-01-02 03:04:05.61', '2026-01-02 03:04:05.7']);
    const later = ['2027-11-12 13:14:15.3', '2027-11-12 13:14:16.2'];
    expect(textIn(await keepSamples(textOf, later, [earlier]))).toBe(textIn(earlier));
  });

  test.each([
    ['a URL', (user, password) => `pg://${user}:${password}@db`],
    ['a text that joins two values', (user, password) => `${user}/${password}@db`],
    ['a flag', (_, password) => `-p${password}`],
    ['a header', (user, password) => `Basic ${toBase64(`${user}:${password}`)}`],
  ])('gives the kept password to a new field with %s', async (_, textOf) => {
    const earlier = await release(() => [secret({ user: random(), password: random() })]);
    const chart = (user = random(), password = random()) => [
      secret({ text: textOf(user, password) }, 'new'),
      secret({ user, password }),
    ];
    const { user, password } = textsOf(earlier.objects[0]);
    expect((await release(chart, [earlier])).objects).toEqual(chart(user, password));
  });

  test.each([
    ['a field', (value) => value, random],
    ['a URL', (value) => `pg://bob:${value}@db`, random],
    ['a file', (value) => `token=${random()}\npassword=${value}\n`, random],
    ['place of base64', (value) => value, () => toBase64(random(32))],
    ['place of a key with a prefix', (value) => value, () => `sk-${random()}`],
  ])(
    'takes a value that is given in %s, and keeps it once it no longer is',
    async (_, at, make) => {
      const chart = (given) => () => [secret({ text: at(given ?? make()) })];
      let kept = await release(chart());
      const lastLine = (text) => text.trim().split('\n').at(-1);
      for (const given of ['hunter2', undefined, undefined]) {
        kept = await release(chart(given), [kept]);
        expect(lastLine(textIn(kept))).toBe(lastLine(at('hunter2')));
      }
    },
  );

  test('generates a value that was empty, or whose text was of another kind', async () => {
    const earlier = await release(() => [secret({ password: '', url: 'sqlite:///data' })]);
    const chart = () => [secret({ password: random(), url: `pg://bob:${random()}@db` })];
    expect(textsOf((await release(chart, [earlier])).objects[0])).toEqual({
      password: expect.stringMatching(/^\w{16}$/),
      url: expect.stringMatching(/^pg:\/\/bob:\w{16}@db$/),
    });
  });

  test('takes each value from the best result that has it, and nothing else', async () => {
    const best = { objects: [secret({ a: 'best', other: 'not needed' })] };
    const older = { objects: [secret({ a: 'older', b: 'older' }), secret({ c: 'no' }, 'gone')] };
    const kept = await release(() => [secret({ a: random(), b: random() })], [best, older]);
    expect(kept.objects).toEqual([secret({ a: 'best', b: 'older' })]);
  });

  test('keeps generated names, and what refers to them', async () => {
    const chart = (prefixes) => () =>
      prefixes.flatMap((prefix) => {
        const name = `${prefix}-${random(5, 'abcdefghijklmnopqrstuvwxyz')}`;
        return [secret({ password: random() }, name), objectOf('Job', prefix, { uses: name })];
      });
    const earlier = await release(chart(['one', 'two']));
    for (const seen of [earlier, asLive(earlier)]) {
      const { objects } = await release(chart(['new', 'two', 'one']), [seen]);
      expect([...objects.slice(4), ...objects.slice(2, 4)]).toEqual(earlier.objects);
    }
  });

  test('follows variables and flags that move, and gives a new one a value of its own', async () => {
    const chart = (names) => () => [
      workload({
        env: names.map((name) => ({ name, value: random() })),
        args: [...names.map((name) => `--${name}=${random()}`), '--token', random()],
      }),
    ];
    const earlier = await release(chart(['gone', 'a', 'b']));
    const kept = await release(chart(['new', 'b', 'more', 'a']), [earlier]);
    const [before, after] = [earlier, kept].map(({ objects }) => containerOf(objects[0]));
    expect(after.env).toEqual(expect.arrayContaining(before.env.slice(1)));
    expect(after.args).toEqual(expect.arrayContaining(before.args.slice(1)));
    expect(JSON.stringify(after)).not.toContain(before.env[0].value);
    expect(JSON.stringify(after)).not.toContain(before.args[0].slice(-16));
  });

  test('does work in proportion to the objects and their fields', async () => {
    async function readsFor(count) {
      const { counted, reads } = countingReads();
      const chart = () => [
        counted(secret(Object.fromEntries(times(count, (index) => [`k${index}`, random()])))),
        workload({ env: times(count, (index) => counted({ name: `V${index}`, value: random() })) }),
        ...times(count, (index) => counted(secret({ password: random() }, `s${index}`))),
      ];
      const earlier = await keepGenerated(chart(), [chart()], []);
      await keepGenerated(chart(), [chart()], [earlier]);
      return reads();
    }
    expect(await readsFor(200)).toBeLessThan(4.2 * (await readsFor(50)));
  });
});

describe('a checksum', () => {
  const chart =
    ({ host = 'db', label = '1', replicas = 1, used = '1', unused = '1', more = {} } = {}) =>
    () => {
      const stringData = { url: `pg://bob:${random()}@${host}`, ...more };
      const annotations = {
        'checksum/auth': hash('sha256', stringData.url),
        rollme: random(5),
      };
      return [
        objectOf('Secret', 'auth', { stringData }, { labels: { version: label } }),
        objectOf('ConfigMap', 'used', { data: { used } }),
        objectOf('ConfigMap', 'unused', { data: { unused } }),
        workload({ annotations, envFrom: [{ configMapRef: { name: 'used' } }] }, { replicas }),
      ];
    };
  const annotationsIn = ({ objects }) => objects.at(-1).spec.template.metadata.annotations;

  test.each([
    ['stays if nothing changes', {}, true],
    ["stays if the Secret's labels change", { label: '2' }, true],
    ['stays if the workload is scaled', { replicas: 2 }, true],
    ['stays if a ConfigMap changes that the workload does not use', { unused: '2' }, true],
    ['changes with the given part of the Secret', { host: 'other' }, false],
    ['changes with a new key in the Secret', { more: { ssl: 'on' } }, false],
    ['changes with a ConfigMap that the workload uses', { used: '2' }, false],
  ])('%s', async (_, change, stays) => {
    const earlier = await release(chart());
    for (const seen of [earlier, asLive(earlier)]) {
      const kept = await release(chart(change), [seen]);
      const [before, after] = [earlier, kept].map(annotationsIn);
      expect(after['checksum/auth'] === before['checksum/auth']).toBe(stays);
      expect(after.rollme).toBe(before.rollme);
      expect(await release(chart(change), [kept])).toEqual(
        expect.objectContaining({ objects: kept.objects }),
      );
    }
  });

  test('stays if others have added to the live objects', async () => {
    const earlier = await release(chart());
    const live = asLive(earlier);
    live.objects[0].data.added = toBase64('by an operator');
    expect((await release(chart(), [live])).objects).toEqual(earlier.objects);
  });

  test('over output that differs only in order follows a change of it', async () => {
    const render = (text) => [
      objectOf('ConfigMap', 'list', { data: { text } }),
      workload({ annotations: { checksum: hash('sha256', text) } }),
    ];
    const earlier = await keepGenerated(render('a,b'), [render('b,a')], []);
    const kept = await keepGenerated(render('a,c'), [render('c,a')], [earlier]);
    expect(kept.objects).toEqual(render('a,c'));
  });

  test('is not what a password is that only looks like one', async () => {
    const hashed = (host) => () => [secret({ checksum: hash('sha256', random()), host })];
    const earlier = await release(hashed('one'));
    const kept = await release(hashed('two'), [earlier]);
    expect(textsOf(kept.objects[0])).toEqual({ ...textsOf(earlier.objects[0]), host: 'two' });
  });
});
