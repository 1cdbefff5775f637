// Types what the manual says, word for word, at a sandbox like the one that a new user starts.
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { projectPath, run } from '../../support/cli.ts';
import { blocksIn, commandsIn } from '../../support/manual.ts';
import { eventually, folder } from '../../support/sandbox.ts';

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

async function type(line) {
  const { status, stdout, stderr } = await run('bash', ['-o', 'pipefail', '-c', line], {
    cwd,
    env,
  });
  expect(status, `${line}\n${stderr}`).toBe(0);
  return stdout;
}

/** Follows the block that has `words`. A watch gets a terminal of its own, and an approval waits until it is asked for. */
async function follow(page, words) {
  const block = blocksIn(`docs/${page}.md`, 'sh').find((text) => text.includes(words));
  const outputs = [];
  for (const line of commandsIn(block)) {
    if (line.includes('--watch')) outputs.push(type(line));
    else {
      outputs.push(
        await (line.includes('when it asks') ? eventually(() => type(line)) : type(line)),
      );
    }
  }
  return (await Promise.all(outputs)).join('');
}

afterAll(async () => {
  const used = ['distribution', 'application', 'rollout-staged', 'infrastructure'];
  await type(
    `kubectl delete --ignore-not-found ${used.map((name) => `-f examples/${name}.yaml`).join(' ')}`,
  );
  rmSync(cwd, { recursive: true });
});

test.concurrent.for([
  ['distributions', 'examples/distribution.yaml', /member-2/],
  ['applications', 'examples/application.yaml', /member-2/],
  ['rollouts', 'examples/rollout-staged.yaml', /Complete/],
  ['peering', 'slipway peer', /Ready/],
  ['infrastructure', 'examples/infrastructure.yaml', /patched/],
])('%s', async ([page, words, expected]) => expect(await follow(page, words)).toMatch(expected));

test('claims and day two', async () => {
  await follow('claims', 'examples/claim-aws.yaml');
  expect(readFileSync(join(cwd, 'dev.kubeconfig'), 'utf8')).toContain('kind: Config');
  await follow('day-two', 'update-claim-scale');
  expect(
    (await type('kubectl --kubeconfig dev.kubeconfig get nodes -o name')).match(/^node/gm),
  ).toHaveLength(6);
  await follow('claims', 'slipway delete');
  expect(await type('kubectl get provisionedclusters -o name')).toBe('');
});
