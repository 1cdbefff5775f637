import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isInitNode, planMachines } from '../../../src/clusters/provisioned/build-plan.ts';
import { holdsFor } from '../../support/properties.ts';

const sizes = fc.record({
  clusterName: fc.constantFrom('dev', 'a-1'),
  masterNum: fc.constantFrom(1, 3, 5),
  workerNum: fc.integer({ min: 1, max: 12 }),
});

test('under any run of failures, a plan has the claimed machines, one init node, and no name twice', async () => {
  await holdsFor(sizes, fc.array(fc.nat(), { maxLength: 8 }), (size, failures) => {
    let machines = planMachines(size, []);
    const dead = new Set();
    for (const pick of failures) {
      const { name } = machines[pick % machines.length];
      dead.add(name);
      const marked = machines.map((machine) =>
        machine.name === name ? { ...machine, phase: 'Failed' } : machine,
      );
      machines = planMachines(size, marked).filter(({ phase }) => phase !== 'Failed');
    }
    expect(machines.filter(({ role }) => role === 'master')).toHaveLength(size.masterNum);
    expect(new Set(machines.map(({ name }) => name)).size).toBe(size.masterNum + size.workerNum);
    expect(machines.filter(({ name }) => dead.has(name))).toEqual([]);
    expect(machines.filter(({ name }) => isInitNode(name, machines))).toEqual([machines[0]]);
    expect(planMachines(size, machines)).toEqual(machines);
  });
});

test('no machine runs kubeadm init once a master has joined', () => {
  const machines = [
    { name: 'dev-master-1', role: 'master', phase: 'Booting' },
    { name: 'dev-master-2', role: 'master', phase: 'Joined' },
  ];
  expect(machines.filter(({ name }) => isInitNode(name, machines))).toEqual([]);
});

test('a master that fails after another has joined starts the control plane over, but a worker does not', () => {
  const size = { clusterName: 'dev', masterNum: 3, workerNum: 1 };
  const after = (...phases) =>
    planMachines(
      size,
      planMachines(size, []).map((machine, index) => ({ ...machine, phase: phases[index] })),
    ).map(({ name, phase }) => `${name} ${phase}`);
  expect(after('Joined', 'Failed', 'Planned', 'Planned')).toEqual([
    'dev-master-0 Failed',
    'dev-master-1 Failed',
    'dev-master-2 Planned',
    'dev-master-3 Planned',
    'dev-master-4 Planned',
    'dev-worker-0 Planned',
  ]);
  expect(after('Joined', 'Joined', 'Joined', 'Failed').slice(2)).toEqual([
    'dev-master-2 Joined',
    'dev-worker-0 Failed',
    'dev-worker-1 Planned',
  ]);
});
