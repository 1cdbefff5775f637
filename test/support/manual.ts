import { readdirSync, readFileSync } from 'node:fs';
import { projectPath } from './programs.ts';

export const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(projectPath('docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const textOf = (page) => readFileSync(projectPath(page), 'utf8');

export const blocksIn = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, text]) => text,
  );

export const commandsIn = (block) => block.replaceAll('\\\n', '').trim().split('\n');

/** Each `sh` block of a page, with the `text` block that directly follows it, if there is one. */
export const transcriptOf = (page) =>
  [...textOf(page).matchAll(/^```sh\n([^]*?)^```(?:\n\n```text\n([^]*?)^```)?/gm)].map(
    ([, commands, output]) => ({ commands, output }),
  );
