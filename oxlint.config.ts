import { defineConfig, type OxlintOverride } from 'oxlint';

/**
 * The folders of the project in layers, lowest first. Code may import only from layers that are listed
 * before its own. A feature's name also stands for its folder in activities/ and workflows/.
 */
const GROUND = [['common'], ['kube', 'pki', 'toolchain'], ['api'], ['temporal']];
const FEATURES = [
  ['runtime'],
  ['aws', 'members'],
  ['delivery', 'peering'],
  ['clusters'],
  ['cluster-api'],
];
const TOP = [['install'], ['activities'], ['workers', 'workflows'], ['sandbox'], ['cli']];
const LAYERS = [...GROUND, ...FEATURES, ...TOP];

const OUTSIDE_SRC = ['activities', 'temporal', 'workers', 'workflows'];
const pathOf = (folder: string): string =>
  OUTSIDE_SRC.includes(folder) ? folder : `src/${folder}`;

/** The folders in the same row as `folder`, and in the rows after it. */
const notBelow = (folder: string, rows: string[][]): string[] =>
  rows
    .slice(rows.findIndex((row) => row.includes(folder)))
    .flat()
    .filter((other) => other !== folder);

const forbid = (files: string, folders: string[], more: string[] = []): OxlintOverride => ({
  files: [`${files}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: [`^(\\.\\./)+((src|activities)/)?(${folders.join('|')})/`, ...more].join('|'),
            message: 'This import points up a layer. See "Layout" in docs/architecture.md.',
          },
        ],
      },
    ],
  },
});

/** These join all features, so no feature may import them. */
const REGISTRIES = '/lifecycle-registry\\.ts$';
/** Platforms implement what the feature `clusters` needs, and only that and Cluster API call them. */
const PROVIDERS = '/providers/';

const layerRules = [
  ...LAYERS.slice(0, -1)
    .flat()
    .map((folder) => forbid(pathOf(folder), notBelow(folder, LAYERS))),
  ...['activities', 'workflows'].flatMap((layer) =>
    FEATURES.flat().map((feature) =>
      forbid(
        `${layer}/${feature}`,
        [...notBelow(feature, FEATURES), ...notBelow(layer, LAYERS)],
        [
          // The shared lifecycle takes the types of each kind's inputs from the registry.
          ...(layer === 'activities' ? [REGISTRIES] : []),
          ...(feature.startsWith('cluster') ? [] : [PROVIDERS]),
        ],
      ),
    ),
  ),
  forbid(
    'activities/providers',
    ['cluster-api', ...notBelow('activities', LAYERS)],
    [REGISTRIES, '^(\\.\\./)+clusters/'],
  ),
];

export default defineConfig({
  plugins: ['typescript', 'import', 'unicorn', 'oxc'],
  categories: { correctness: 'error' },
  rules: {
    curly: ['error', 'multi-line'],
    eqeqeq: 'error',
    'no-shadow': 'error',
    'prefer-const': 'error',
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'typescript/no-explicit-any': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/no-non-null-assertion': 'error',
    'typescript/only-throw-error': 'error',
    'typescript/switch-exhaustiveness-check': [
      'error',
      { considerDefaultExhaustiveForUnions: true },
    ],
  },
  overrides: [
    {
      files: ['{activities,src,temporal,workers,workflows}/**/*.ts'],
      rules: {
        'typescript/no-unsafe-argument': 'error',
        'typescript/no-unsafe-assignment': 'error',
        'typescript/no-unsafe-call': 'error',
        'typescript/no-unsafe-member-access': 'error',
        'typescript/no-unsafe-return': 'error',
      },
    },
    ...layerRules,
  ],
});
