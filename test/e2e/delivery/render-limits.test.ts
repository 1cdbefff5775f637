// Large and hostile sources, which take the real helm and kustomize too long for `npm test`.
import { describe, expect, test } from 'vitest';
import { chartOf, configMap, render } from '../../support/sources/render.ts';

describe.concurrent('a source', () => {
  const data = { text: 'x'.repeat(4000) };
  const objects = Array.from({ length: 2000 }, (_, n) =>
    configMap(`map-${String(n).padStart(4, '0')}`, data),
  );
  const files = Object.fromEntries(
    objects.map((object, n) => [
      `templates/${String(n).padStart(4, '0')}.yaml`,
      JSON.stringify(object),
    ]),
  );

  test.for([
    ['plain YAML', files],
    ['a chart', chartOf(files)],
    ['a kustomization', { ...files, 'kustomization.yaml': { resources: Object.keys(files) } }],
    [
      'one List',
      { 'all.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }) },
    ],
  ])('of 8 MB and 2,000 objects is rendered as %s', async ([, source]) => {
    expect(await render(source)).toEqual(objects);
  });

  const withTemplate = (text) => chartOf({ 'templates/a.yaml': text });
  const repeated = (times, body) => `{{ range until ${times} }}${body}{{ end }}`;
  const manyMegabytes = (count) =>
    withTemplate(
      repeated(
        count,
        `\n---\n${JSON.stringify(configMap('a', { text: '{{ repeat 1048576 `x` }}' }))}`,
      ),
    );

  test.for([
    [
      'a loop without an end',
      withTemplate(repeated(1e5, repeated(1e5, repeated(1e5, '')))),
      'used more than 20 seconds of processor time',
    ],
    [
      '17 MiB of objects',
      manyMegabytes(17),
      'the rendered source is over the limit of 16,777,216 characters',
    ],
    ['25 MiB of output', manyMegabytes(25), 'printed more than 24 MiB'],
    [
      'one document of millions of values',
      { 'a.yaml': `[${'1,'.repeat(2e6)}]` },
      /over the limit|passes the limit/,
    ],
  ])('with %s is refused', async ([, source, cause]) => {
    await expect(render(source)).rejects.toMatchObject({
      reason: 'InputTooLarge',
      message: expect.stringMatching(cause),
    });
  });

  test.runIf(process.platform === 'linux')(
    'with a text that doubles without an end is refused',
    async () => {
      const bomb = withTemplate(`{{ $a := "x" }}${repeated(31, '{{ $a = cat $a $a }}')}`);
      await expect(render(bomb)).rejects.toThrow('helm needed more than 768 MiB of memory');
    },
  );
});
