import { expect, test } from 'vitest';
import { checkAddons } from '../../../activities/providers/aws/addon-checks.ts';
import { renderDocuments } from '../../../src/clusters/addons/manifests.ts';
import { catchProblem } from '../../../src/common/failures.ts';

const workload = (name, pod, container) => ({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name },
  spec: { template: { spec: { ...pod, containers: [{ name, ...container }] } } },
});

const ON_HOST = { hostNetwork: true };
const PLUGIN = workload('cilium', ON_HOST);
const EXTERNAL = { externalCloudProvider: true };
const controller = (pod, container) =>
  workload('aws-cloud-controller-manager', pod, {
    args: ['--v=2', '--cloud-provider=aws'],
    ...container,
  });

const problemWith = (objects, spec = {}) =>
  catchProblem(() => checkAddons(objects, { metadata: { name: 'main' }, spec }))?.message;

test.for([
  ['no add-on', [], {}, 'nothing installs a network plugin'],
  [
    'no Pod that starts without a network',
    [workload('web')],
    {},
    'nothing installs a network plugin',
  ],
  ['only a cloud controller', [controller(ON_HOST)], EXTERNAL, 'nothing installs a network plugin'],
  [
    'no cloud controller for kubelets that wait for one',
    [PLUGIN],
    EXTERNAL,
    'nothing installs a cloud controller',
  ],
  [
    "the cloud controller's chart as it comes",
    [PLUGIN, controller()],
    EXTERNAL,
    'set hostNetworking: true',
  ],
])('an account with %s is refused', ([, objects, spec, text]) => {
  expect(problemWith(objects, spec)).toContain(text);
});

test.for([
  ['a network plugin', [PLUGIN], {}],
  ["a cloud controller on the host's network", [PLUGIN, controller(ON_HOST)], EXTERNAL],
  [
    'a cloud controller with a key of its own',
    [PLUGIN, controller({}, { env: [{ name: 'AWS_ACCESS_KEY_ID' }] })],
    EXTERNAL,
  ],
  [
    'another program that takes --cloud-provider=aws',
    [
      PLUGIN,
      controller(ON_HOST),
      workload('cluster-autoscaler', {}, { command: ['./autoscaler', '--cloud-provider=aws'] }),
    ],
    EXTERNAL,
  ],
  [
    'a cloud controller under another name',
    [PLUGIN, workload('ccm', ON_HOST, { args: ['--cloud-provider=aws'] })],
    EXTERNAL,
  ],
  ['a cloud controller that no kubelet waits for', [PLUGIN, controller()], {}],
  [
    'one installer for both',
    [workload('setup', ON_HOST, { args: ['cilium', 'aws-cloud-controller-manager'] })],
    EXTERNAL,
  ],
  [
    'commands that may install both',
    [],
    { ...EXTERNAL, machines: { postKubeadmCommands: ['install-all'] } },
  ],
])('an account with %s passes', ([, objects, spec]) => {
  expect(problemWith(objects, spec)).toBeUndefined();
});

test("a chart's tests are left out of an add-on, and its other hooks are not", () => {
  const hook = (name, value) => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name, annotations: { 'helm.sh/hook': value } },
  });
  const documents = [
    PLUGIN,
    hook('tester', 'test'),
    hook('old-tester', 'test-success'),
    hook('setup', 'pre-install, test'),
  ];
  expect(
    renderDocuments({ name: 'chart' }, documents).map(({ metadata }) => metadata.name),
  ).toEqual(['setup', 'cilium']);
});
