import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { validateDocuments } from '../../../src/cli/manifests/validation.ts';
import { program } from '../../../src/cli/program.ts';
import { merged } from '../../../src/common/json.ts';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { blocksIn, commandsIn, PAGES, textOf } from '../../support/manual.ts';
import { projectPath } from '../../support/programs.ts';

const anchorsOf = (page) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('every link in %s leads to a file and a heading that exist', (page) => {
  const broken = [...textOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].filter(
    ([, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return !existsSync(projectPath(target)) || (anchor && !anchorsOf(target).includes(anchor));
    },
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('every source file and folder that the manual names exists', () => {
  const SOURCE_PATH = /`((?:activities|bin|src|temporal|test|workers|workflows)\/[\w./-]*)`/g;
  const paths = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(SOURCE_PATH)].map(([, path]) => path),
  );
  expect(paths.length).toBeGreaterThan(50);
  expect(paths.filter((path) => !existsSync(projectPath(path)))).toEqual([]);
});

/** The words of a command line that the program does not know. */
function unknownWordsIn(line) {
  const words = line
    .replace(/ (#|\| ).*/, '')
    .split(/ +/)
    .slice(1);
  let command = program;
  while (
    command.commands.length > 0 &&
    /^[a-z-]+$/.test(words[0] ?? '') &&
    !words[0].startsWith('-')
  ) {
    const name = words.shift();
    command = command.commands.find((each) => each.name() === name);
    if (!command) return [name];
  }
  const known = [...program.options, ...command.options].flatMap(({ short, long }) => [
    short,
    long,
  ]);
  return words
    .flatMap((word) => /^\[?(--?[a-z][a-z-]*)/.exec(word)?.[1] ?? [])
    .filter((flag) => flag !== '--help' && !known.includes(flag));
}

test('every command and flag in the manual exists', () => {
  expect(unknownWordsIn('slipway rollout status app/api --follow')).toEqual(['--follow']);
  const lines = PAGES.flatMap((page) => [
    ...blocksIn(page, 'sh').flatMap(commandsIn),
    ...[...textOf(page).matchAll(/`(slipway [^`]*)`/g)].map(([, line]) => line),
  ]).filter((line) => line.startsWith('slipway '));
  expect(lines.length).toBeGreaterThan(50);
  expect(lines.filter((line) => unknownWordsIn(line).length > 0)).toEqual([]);
});

const example = (name) => parseDocuments(textOf(`examples/${name}.yaml`), name)[0];
const member = () => parseDocuments(blocksIn('docs/members.md', 'yaml')[0], 'the page')[0];

/** For each page: turns one of its YAML fragments into a whole manifest. */
const TO_MANIFEST = {
  'docs/claims.md': (fragment) => fragment,
  'docs/pools.md': (manifest) => manifest,
  'docs/accounts.md': (fragment) => fragment,
  'docs/autoscaling.md': (spec) => merged(example('claim-aws'), { spec }),
  'docs/backups.md': (spec) => merged(example('cloud-account-backups'), { spec }),
  'docs/helm.md': (manifest) => manifest,
  'docs/members.md': (fragment) => fragment,
  'docs/moving.md': (fragment) => fragment,
  'docs/repositories.md': (manifest) => manifest,
  'docs/teams.md': (fragment) => fragment,
  'docs/vsphere.md': (fragment) => merged(example('cloud-account-vsphere'), fragment),
  'docs/distributions.md': (spec) => merged(example('distribution'), { spec }),
  'docs/sources.md': (spec) => {
    const { resource: _resource, ...rest } = example('distribution').spec;
    return { ...example('distribution'), spec: { ...rest, ...spec } };
  },
  'docs/edits.md': (spec) => merged(example('distribution'), { spec }),
  'docs/fleet-upgrades.md': (spec) => merged(example('fleet-upgrade'), { spec }),
  'docs/harvester.md': (spec) =>
    merged(example('claim-harvester'), { spec: { template: { spec } } }),
  'docs/health.md': (fragment) => merged(example('distribution'), fragment),
  'docs/peering-providers.md': (fragment) =>
    merged(member(), fragment.spec ? fragment : { spec: { peering: fragment } }),
};

test.each(PAGES.filter((page) => blocksIn(page, 'yaml').length > 0))(
  'the YAML of %s is valid',
  (page) => {
    for (const block of blocksIn(page, 'yaml')) {
      const results = validateDocuments(parseDocuments(block, page).map(TO_MANIFEST[page]));
      // Another product's object may stand beside ours.
      expect(results.filter(({ outcome }) => outcome !== 'skipped')).toMatchObject([
        { outcome: 'valid', problems: [] },
      ]);
    }
  },
);

test('every "cannot" in the table of rights links to a test that exists', () => {
  const page = textOf('docs/security.md');
  const [, table] = /^\| Who .*\n.*\n((?:\|.*\n)+)/m.exec(page);
  const rows = table.trim().split('\n');
  expect(rows.length).toBeGreaterThan(40);
  const untested = rows.filter((row) => {
    const [, label] = /\]\[([\w-]+)\] *\|$/.exec(row) ?? [];
    const link = new RegExp(`^\\[${label}\\]: \\.\\./(\\S+) ['"](.+)['"]$`, 'm').exec(page);
    return !link || !textOf(link[1]).includes(link[2]);
  });
  expect(untested).toEqual([]);
});
