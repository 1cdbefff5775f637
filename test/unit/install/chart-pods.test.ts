// The pods that real Helm renders. test/nodes/hub.test.ts runs them.
import { describe, expect, test } from 'vitest';
import { parseDocuments } from '../../../src/kube/yaml.ts';
import { findPrograms } from '../../../src/toolchain/programs.js';
import { projectPath, run } from '../../support/programs.ts';

async function template(...flags) {
  const { helm } = await findPrograms(['helm']);
  const args = ['template', projectPath('deploy/chart'), '--namespace=slipway-system'];
  const shown = ['--kube-version=1.34.3', '--set=image.repository=example.invalid/slipway'];
  return run(helm, [...args, ...shown, ...flags], { env: { KUBECONFIG: '/dev/null' } });
}

/** The spec of each pod, by the name of its workload. */
async function podsOf(...flags) {
  const { status, stdout, stderr } = await template(...flags);
  expect(status, stderr).toBe(0);
  const workloads = stdout
    .split(/^---$/m)
    .filter((text) => /^kind: (Deployment|StatefulSet)$/m.test(text))
    .flatMap((text) => parseDocuments(text, 'the chart'));
  return Object.fromEntries(
    workloads.map(({ metadata, spec }) => [metadata.name, spec.template.spec]),
  );
}

const RESTRICTED_VOLUMES = [
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

/** Why OpenShift's restricted-v2 would refuse a pod. It takes ids only from a range that differs in each namespace. */
function refusalsOfRestrictedV2(pod) {
  const containers = [...(pod.initContainers ?? []), ...pod.containers];
  const contexts = [pod, ...containers].map(({ securityContext }) => securityContext ?? {});
  const broken = {
    'names a user': contexts.some((context) => 'runAsUser' in context),
    'names an fsGroup': contexts.some((context) => 'fsGroup' in context),
    'names an SELinux context': contexts.some((context) => 'seLinuxOptions' in context),
    'is privileged': contexts.some((each) => each.privileged || each.allowPrivilegeEscalation),
    'adds a capability': contexts.some(({ capabilities }) => capabilities?.add),
    'has another seccomp profile': contexts.some(
      ({ seccompProfile }) => seccompProfile && seccompProfile.type !== 'RuntimeDefault',
    ),
    "uses the host's namespaces": pod.hostNetwork || pod.hostPID || pod.hostIPC,
    "uses the host's ports": containers.some(({ ports }) =>
      ports?.some(({ hostPort }) => hostPort),
    ),
    'has another kind of volume': pod.volumes?.some(
      (volume) => !RESTRICTED_VOLUMES.some((kind) => kind in volume),
    ),
  };
  return Object.keys(broken).filter((rule) => broken[rule]);
}

describe('the chart', () => {
  test("meets OpenShift's restricted-v2 on OpenShift, and names a user elsewhere", async () => {
    const refusals = async (...flags) =>
      Object.values(await podsOf('--set=worker.snapshotClaim=snapshots', ...flags)).map(
        refusalsOfRestrictedV2,
      );
    expect(await refusals('--api-versions=security.openshift.io/v1')).toEqual([[], [], []]);
    expect(await refusals()).toEqual(Array(3).fill(['names a user', 'names an fsGroup']));
  });

  test('runs no Temporal server if it is given one, and mounts the Secret for that', async () => {
    const pods = await podsOf(
      '--set=temporal.address=temporal.invalid:7233,temporal.secretName=key',
    );
    expect(Object.keys(pods)).toEqual(['slipway-worker', 'slipway-watcher']);
    for (const { volumes, containers } of Object.values(pods)) {
      const [{ env, volumeMounts }] = containers;
      expect(volumes.filter(({ secret }) => secret)).toEqual([
        { name: volumeMounts[0].name, secret: { secretName: 'key' } },
      ]);
      expect(env).toContainEqual({
        name: 'SLIPWAY_TEMPORAL_CREDENTIALS',
        value: volumeMounts[0].mountPath,
      });
    }
  });

  test('gives only the worker a place to write, and limits its size', async () => {
    const pods = await podsOf('--set=temporal.address=temporal.invalid:7233');
    const { volumes, containers } = pods['slipway-worker'];
    expect(volumes).toEqual([{ name: 'tmp', emptyDir: { sizeLimit: '2Gi' } }]);
    expect(containers[0].volumeMounts).toEqual([{ name: 'tmp', mountPath: '/tmp' }]);
    expect(pods['slipway-watcher'].volumes).toBeUndefined();
  });

  test('refuses credentials for Temporal without an address', async () => {
    expect((await template('--set=temporal.secretName=key')).stderr).toContain(
      'but temporal.address is empty',
    );
  });
});
