import { expect } from 'vitest';
import { findPrograms } from '../../src/toolchain/programs.js';
import { projectPath, run } from './cli.ts';
import { folder } from './sandbox.ts';

const VALUES = [
  '--namespace=slipway-system',
  '--set=image.repository=example.invalid/slipway,clusterApi=true',
];

/** Runs `helm VERB slipway CHART` against the hub, and returns what it printed. */
export async function helm(verb, ...flags) {
  const home = folder.path('state/helm');
  const env = {
    KUBECONFIG: folder.hubKubeconfig,
    HELM_CACHE_HOME: home,
    HELM_CONFIG_HOME: home,
    KUBECACHEDIR: home,
  };
  const programs = await findPrograms(['helm']);
  const { status, stdout, stderr } = await run(
    programs.helm,
    [verb, 'slipway', projectPath('deploy/chart'), ...VALUES, ...flags],
    { env },
  );
  expect(status, stderr).toBe(0);
  return stdout;
}
