// Runs the manual's commands word for word, on a sandbox like the one that a new user starts.
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { blocksIn, commandsIn, transcriptOf } from '../../support/manual.ts';
import { projectPath, run } from '../../support/programs.ts';
import { eventually, folder } from '../../support/sandbox/sandbox.ts';

const cwd = mkdtempSync(join(tmpdir(), 'slipway-manual-'));
symlinkSync(projectPath('examples'), join(cwd, 'examples'));
symlinkSync(projectPath('bin/slipway.js'), join(cwd, 'slipway'));
const env = {
  KUBECONFIG: folder.hubKubeconfig,
  TEMPORAL_ADDRESS: folder.info.temporal.address,
  KUBECACHEDIR: folder.path('state/kubectl'),
  PATH: [
    cwd,
    dirname(process.execPath),
    dirname(folder.info.programs.kubectl),
    process.env.PATH,
  ].join(delimiter),
};

async function runInShell(line) {
  const { status, stdout, stderr } = await run('bash', ['-e', '-o', 'pipefail', '-c', line], {
    cwd,
    env,
  });
  expect(status, `${line}\n${stderr}`).toBe(0);
  return stdout;
}

/**
 * Runs the page's first block of commands that contains `words`. A command with `--watch` runs in
 * the background, and an approval is repeated until the rollout asks for it.
 */
async function follow(page, words) {
  const block = blocksIn(`docs/${page}.md`, 'sh').find((text) => text.includes(words));
  const outputs = [];
  for (const line of commandsIn(block)) {
    if (line.includes('--watch')) outputs.push(runInShell(line));
    else {
      outputs.push(
        await (line.includes('when it asks')
          ? eventually(() => runInShell(line))
          : runInShell(line)),
      );
    }
  }
  return (await Promise.all(outputs)).join('');
}

afterAll(async () => {
  const used = ['distribution', 'application', 'rollout-staged', 'infrastructure'];
  await runInShell(
    `kubectl delete --ignore-not-found ${used.map((name) => `-f examples/${name}.yaml`).join(' ')}`,
  );
  rmSync(cwd, { recursive: true });
});

describe('the first example of a page', () => {
  test.concurrent.for([
    ['distributions', 'examples/distribution.yaml', /member-2/],
    ['applications', 'examples/application.yaml', /member-2/],
    ['rollouts', 'examples/rollout-staged.yaml', /Complete/],
    ['peering', 'slipway peer', /Ready/],
    ['infrastructure', 'examples/infrastructure.yaml', /patched/],
  ])('works in %s.md', async ([page, words, expected]) =>
    expect(await follow(page, words)).toMatch(expected),
  );
});

/** Hides what differs between sandboxes: ages, Node names, the API server's version and column widths. */
const withoutVariableParts = (output) =>
  output
    .replaceAll(/ (\d+[dhms])+$/gm, ' AGE')
    .replaceAll(/ip-\d+-\d+-\d+-\d+[\w.-]*/g, 'NODE')
    .replaceAll(/Pod [\w-]+/g, 'Pod NAME')
    .replaceAll(/v1\.\d+\.\d+/g, 'VERSION')
    .replaceAll(/ +/g, ' ')
    .trim();

describe('the pages that build a cluster', () => {
  test.concurrent(
    'the commands of claims.md and day-two.md build, grow and delete a cluster',
    async () => {
      await follow('claims', 'examples/claim-aws.yaml');
      expect(readFileSync(join(cwd, 'dev.kubeconfig'), 'utf8')).toContain('kind: Config');
      await follow('day-two', 'update-claim-scale');
      const nodes = await runInShell('kubectl --kubeconfig dev.kubeconfig get nodes -o name');
      expect(nodes.match(/^node/gm)).toHaveLength(6);
      await follow('claims', 'slipway delete');
      expect(await runInShell('kubectl get provisionedcluster dev --ignore-not-found')).toBe('');
    },
  );

  test.concurrent(
    'every command of the tutorial works, and prints what the tutorial shows',
    async () => {
      const steps = transcriptOf('docs/tutorial.md');
      expect(steps.filter(({ output }) => output !== undefined).length).toBeGreaterThan(10);
      for (const { commands, output } of steps) {
        const printed = await runInShell(commands);
        if (output === undefined) continue;
        expect(withoutVariableParts(printed), commands).toBe(withoutVariableParts(output));
      }
      expect(await runInShell('kubectl get provisionedcluster lab --ignore-not-found')).toBe('');
    },
  );
});
