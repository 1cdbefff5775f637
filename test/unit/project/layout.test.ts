// The linter refuses cycles between files, and imports that point up a layer. This adds cycles between folders.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../../..');

function readImports() {
  const pattern = '{activities,src,temporal,workers,workflows}/**/*.{ts,js}';
  return globSync(pattern, { cwd: ROOT }).flatMap((file) =>
    [...readFileSync(join(ROOT, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(
      ([, target]) => [file, join(dirname(file), target)],
    ),
  );
}

/** The two sibling folders or files that an import leads from and to. Each folder of src counts as a top one. */
function siblingsOf([from, to]) {
  const [a, b] = [from, to].map((path) => path.replace(/^src\//, 'src:').split('/'));
  const depth = a.findIndex((segment, index) => segment !== b[index]) + 1;
  return [a, b].map((segments) => segments.slice(0, depth).join('/').replace(':', '/'));
}

function findCycles(imports) {
  const edges = Map.groupBy(imports.map(siblingsOf), ([from]) => from);
  const [cycles, visited] = [new Set(), new Set()];
  function visit(node, path) {
    if (path.includes(node)) cycles.add([...path.slice(path.indexOf(node)), node].join(' -> '));
    if (visited.has(node)) return;
    visited.add(node);
    for (const [, next] of edges.get(node) ?? []) visit(next, [...path, node]);
  }
  for (const node of edges.keys()) visit(node, []);
  return [...cycles];
}

test('two folders are a cycle even if no two of their files are', () => {
  const imports = [
    ['src/a/x/one.ts', 'src/a/y/two.ts'],
    ['src/a/y/three.ts', 'src/a/x/four.ts'],
  ];
  expect(findCycles(imports)).toEqual(['src/a/x -> src/a/y -> src/a/x']);
});

test('no folders import each other, directly or through others', () => {
  const imports = readImports();
  expect(imports.length).toBeGreaterThan(1000);
  expect(findCycles(imports)).toEqual([]);
});
