import { expect } from 'vitest';
import { findPrograms } from '../../../src/toolchain/programs.js';
import { projectPath, run } from '../programs.ts';
import { folder } from './sandbox.ts';

const VALUES =
  '--set=image.repository=example.invalid/slipway,clusterApi=true,autoscaling.enabled=true,temporal.address=temporal.invalid:7233';

/** Runs helm against a cluster, in slipway-system unless `args` name a namespace. Never rejects. */
export async function runHelm(kubeconfig, ...args) {
  const home = folder.path('state/helm');
  const env = {
    KUBECONFIG: kubeconfig,
    HELM_CACHE_HOME: home,
    HELM_CONFIG_HOME: home,
    KUBECACHEDIR: home,
  };
  const programs = await findPrograms(['helm']);
  return run(programs.helm, ['--namespace=slipway-system', ...args], { env });
}

/** The arguments of `helm VERB slipway CHART`. */
export const withChart = (verb, ...flags) => [
  verb,
  'slipway',
  projectPath('deploy/chart'),
  VALUES,
  ...flags,
];

/** Runs `helm VERB slipway CHART` against the hub, and returns what it printed. */
export async function helm(verb, ...flags) {
  const { status, stdout, stderr } = await runHelm(
    folder.hubKubeconfig,
    ...withChart(verb, ...flags),
  );
  expect(status, stderr).toBe(0);
  return stdout;
}
