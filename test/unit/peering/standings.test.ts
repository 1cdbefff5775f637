import { expect, test } from 'vitest';
import { liqoLabels, peeringMarks, replicatedTo } from '../../../src/api/liqo-names.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { slicesStanding } from '../../../src/peering/lifecycles/peering-progress.ts';

const endpoint = { server: 'https://core.invalid', credentials: { token: 'token' } };

/** Where a granted slice stands, given the namespaces that its Identity and its kubeconfig name. */
async function stateWith({ granted, written }) {
  const objects = {
    ResourceSlice: {
      metadata: { name: 'batch', labels: replicatedTo('core') },
      status: {
        conditions: ['Authentication', 'Resources'].map((type) => ({ type, status: 'Accepted' })),
      },
    },
    Identity: {
      metadata: {
        name: 'resourceslice-batch',
        annotations: { [peeringMarks.workloadNamespace]: granted },
      },
    },
    Secret: {
      metadata: { name: 'kubeconfig-resourceslice-batch', labels: { [liqoLabels.peer]: 'core' } },
      data: secretData({
        kubeconfig: renderKubeconfig('core', endpoint, {
          name: 'c',
          user: 'u',
          namespace: written,
        }),
      }),
    },
  };
  const member = {
    get: async ({ kind }) => objects[kind],
    list: async ({ kind }) => [objects[kind]],
  };
  const sides = { consumer: { id: 'edge', member }, provider: { id: 'core' } };
  const { report } = await slicesStanding(sides, { spec: { slices: [{ name: 'batch' }] } });
  return report.state;
}

test.each([
  [{ granted: 'slice-batch' }, 'Progressing'],
  [{ granted: 'slice-batch', written: 'slice-batch' }, 'Ready'],
  // Liqo names no namespace.
  [{}, 'Ready'],
])('a granted slice with the namespaces %j is %s', async (namespaces, state) => {
  expect(await stateWith(namespaces)).toBe(state);
});
