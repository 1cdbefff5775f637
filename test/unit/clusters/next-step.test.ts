import { expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../../src/clusters/accounts/operations.ts';
import { statusAfter } from '../../../src/clusters/maintenance/machine-status.ts';
import { machineChangeFor } from '../../../src/clusters/maintenance/next-step.ts';
import { nextAction } from '../../../src/clusters/maintenance/planner.ts';
import { targetsOf } from '../../../src/clusters/maintenance/targets.ts';

const [OLD, NEW] = ['v1.33.4', 'v1.34.3'];
const LONG_AGO = '2020-01-01T00:00:00Z';
const WORKERS = { role: 'worker', version: OLD };

test.each([
  [
    'Scaling',
    { workerNum: 2, goal: WORKERS },
    'Scaling to 2 workers: adding c-worker-1',
    'Planned',
  ],
  [
    'Replacing',
    { worker: { hasOtherShape: true }, goal: WORKERS },
    'Replacing workers: adding c-worker-1',
    'Planned',
  ],
  [
    'Upgrading',
    { goal: { role: 'master', version: NEW } },
    `Upgrading to ${NEW}, 2 machines to go: adding c-master-1`,
    'Planned',
  ],
  [
    'Renewing',
    { master: { renewsAt: LONG_AGO } },
    'Replacing masters before their certificates expire: adding c-master-1',
    'Planned',
  ],
  [
    'Repairing',
    { worker: { isGone: true, symptom: 'is gone' } },
    'Repairing: removing c-worker-0, because c-worker-0 is gone',
    'Draining',
  ],
  [
    'Mending',
    { worker: { phase: 'Booting' } },
    'Completing a planned change of machines: adding c-worker-0',
    'Booting',
  ],
])(
  'a step with the reason %s names a machine that status has recorded for it',
  (reason, { master, worker, workerNum = 1, goal }, message, phase) => {
    const joined = (role) => ({
      name: `c-${role}-0`,
      nodeName: role,
      role,
      phase: 'Joined',
      version: OLD,
    });
    const state = {
      machines: [
        { ...joined('master'), ...master },
        { ...joined('worker'), ...worker },
      ],
      etcd: [{ name: 'master', isHealthy: true }],
      targets: targetsOf({ spec: { masterNum: 1, workerNum } }),
      repairs: [],
      now: Date.now(),
    };
    const action = nextAction(state, DEFAULT_POLICY, goal);
    const { machines } = statusAfter(
      { spec: { clusterName: 'c', version: OLD } },
      state,
      action,
      {},
    );
    const step = machineChangeFor(action, state, machines, goal);
    expect(step).toMatchObject({ reason, message });
    expect(machines.filter(({ name }) => step.machines.includes(name))).toMatchObject([{ phase }]);
  },
);

test('a repair of several machines gives the symptom of each', () => {
  const machines = [
    { name: 'c-worker-0', symptom: 'is gone' },
    { name: 'c-worker-1', symptom: 'is not Ready' },
  ];
  const action = { type: 'retire', machines, replacements: [] };
  expect(machineChangeFor(action, { machines }, machines).message).toMatch(
    /because c-worker-0 is gone\b.* c-worker-1 is not Ready$/,
  );
});
