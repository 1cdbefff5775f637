// A model of a cluster for the planner's tests. It does what the planner says, and fails a test if that
// breaks a rule of etcd, of kubeadm or of a pool.
import { expect } from 'vitest';
import { stagesOf, upgradePath } from '../../../src/clusters/blueprint/upgrade-path.ts';
import { hasReached } from '../../../src/clusters/maintenance/goals.ts';
import { statusAfter } from '../../../src/clusters/maintenance/machine-status.ts';
import {
  inService,
  isDiscarded,
  ordinalOf,
  versionsOf,
} from '../../../src/clusters/maintenance/machines.ts';
import { nextAction } from '../../../src/clusters/maintenance/planner.ts';
import { isReplacingMachines, targetsOf } from '../../../src/clusters/maintenance/targets.ts';
import { withSetback } from '../../../src/clusters/pools/setbacks.ts';
import { beginRecovery, restoredVersionOf } from '../../../src/clusters/recovery/plan.ts';
import { isOlder, minorOf, newestOf, oldestOf } from '../../../src/common/versions.ts';

export const VERSIONS = ['v1.29.4', 'v1.30.3', 'v1.31.4', 'v1.32.3', 'v1.33.4', 'v1.34.3'];
export const LONG_AGO = '2020-01-01T00:00:00Z';

const boundsOf = ({ autoscale, replicas }) => autoscale ?? { min: replicas, max: replicas };
/** The part of `total` that the zone at `index` gets. */
const shareOf = (total, index, zones) =>
  Math.floor(total / zones.length) + (index < total % zones.length ? 1 : 0);

export class World {
  metadata = {};
  status = { machines: [] };
  now = Date.parse('2030-01-01T00:00:00Z');
  /** The members of etcd. */
  members = new Set();
  down = new Set();
  /** The machines that the platform no longer has. */
  gone = new Set();
  /** The autoscaler's count for each zone of each pool. */
  scales = new Map();
  /** The machines that the autoscaler has named. */
  named = new Set();
  /** The pools that an edit or a failure may have left with a healthy machine too many. */
  disturbed = new Set();

  constructor(version, masterNum, workerNum) {
    this.spec = { clusterName: 'c', version, masterNum, workerNum };
    for (const [role, length] of [
      ['master', masterNum],
      ['worker', workerNum],
    ]) {
      for (let index = 0; index < length; index++) {
        this.status.machines.push({ name: `c-${role}-${index}`, role, phase: 'Joined', version });
        if (role === 'master') this.members.add(`c-${role}-${index}`);
      }
    }
  }

  /** Puts the machines of each role in these zones, in turn. */
  spreadOver(zones) {
    for (const machine of this.status.machines) {
      machine.zone = zones[ordinalOf(machine) % zones.length];
    }
    return this;
  }

  /** The machines in service, of a named pool or else of a role. */
  serving(group) {
    return inService(this.status.machines).filter(({ role, pool }) => (pool ?? role) === group);
  }

  zones(group) {
    return this.serving(group)
      .map(({ zone }) => zone)
      .sort((a, b) => a.localeCompare(b));
  }

  get hasQuorum() {
    const voters = [...this.members].filter((name) => !name.startsWith('learner'));
    return 2 * voters.filter((name) => !this.down.has(name)).length > voters.length;
  }

  get pools() {
    return this.spec.workerPools ?? [];
  }

  /** A pool's `size` stands for its platform's settings. */
  get shapes() {
    return Object.fromEntries(
      this.pools.map(({ name, size = 'small' }) => [`${name} worker`, size]),
    );
  }

  #poolOf(machine) {
    return this.pools.find(({ name }) => name === machine.pool);
  }

  setPools(workerPools) {
    for (const { name } of this.pools) this.disturbed.add(name);
    this.spec.workerPools = workerPools;
    const earlier = this.scales;
    this.scales = new Map();
    for (const { name, autoscale, zones = ['any'] } of workerPools.filter(
      (each) => each.autoscale,
    )) {
      const scales = zones.map((zone, index) => {
        const [min, max] = [autoscale.min, autoscale.max].map((total) =>
          shareOf(total, index, zones),
        );
        const count = earlier.get(name)?.find((each) => each.zone === zone)?.count ?? 0;
        return { zone, min, max, count: Math.min(Math.max(count, min), max) };
      });
      this.scales.set(name, scales);
    }
    for (const machine of this.status.machines) {
      if (!this.#poolOf(machine)?.autoscale) this.named.delete(machine.name);
    }
    return this;
  }

  /** `choice` picks one of the zones that have room. */
  scaleUp(choice) {
    const open = [...this.scales.values()].flat().filter(({ count, max }) => count < max);
    if (open.length > 0) open[choice % open.length].count += 1;
  }

  /** Names a machine and lowers the count, unless the hub would refuse that. */
  scaleDown(choice) {
    if (isReplacingMachines(this, this.shapes)) return;
    const scaleOf = ({ pool, zone }) => this.scales.get(pool)?.find((each) => each.zone === zone);
    const open = this.status.machines.filter((machine) => {
      const { count, min } = scaleOf(machine) ?? {};
      return machine.phase === 'Joined' && !this.named.has(machine.name) && count > min;
    });
    if (open.length === 0) return;
    const machine = open[choice % open.length];
    this.named.add(machine.name);
    scaleOf(machine).count -= 1;
  }

  kill({ name, pool }) {
    this.down.add(name);
    this.disturbed.add(pool);
  }

  /** The platform takes one of the spot machines back. */
  reclaim(choice) {
    const spot = inService(this.status.machines).filter((each) => this.#poolOf(each)?.spot);
    if (spot.length > 0) this.gone.add(spot[choice % spot.length].name);
  }

  backUp() {
    if (!this.hasQuorum) return;
    this.snapshot = {
      version: newestOf(versionsOf(this.status.machines, 'master')),
      nodes: inService(this.status.machines).map(({ name }) => name),
    };
  }

  /** What the workflow of a restore does, without the planner. */
  restore() {
    if (!this.snapshot) return;
    const version = restoredVersionOf(this, this.snapshot, VERSIONS);
    const keepers = inService(this.status.machines, 'worker').filter(({ name }) =>
      this.snapshot.nodes.includes(name),
    );
    Object.assign(this.status, beginRecovery(this, { version }, this.shapes));
    this.spec.version = version;
    const left = this.status.machines.filter(({ phase }) => phase !== 'Removing');
    const masters = left.filter(({ role }) => role === 'master');
    expect(masters, 'only the new master is left').toMatchObject([{ phase: 'Planned', version }]);
    Object.assign(masters[0], { phase: 'Joined', zone: 'any' });
    this.members = new Set([masters[0].name]);
    this.status.machines = left;
    this.expectSkewKept();
    expect(left, 'the workers that the snapshot knows stay').toEqual(
      expect.arrayContaining(keepers),
    );
    this.status.machines = [...masters, ...keepers];
  }

  observe() {
    const unhealthy = { symptom: 'is not Ready', unhealthySince: LONG_AGO };
    const requestOf = (scales) => ({
      count: scales.reduce((sum, { count }) => sum + count, 0),
      zones: scales.flatMap(({ zone, count }) => Array.from({ length: count }, () => zone)),
    });
    return {
      machines: this.status.machines.map((machine) => ({
        ...machine,
        unhealthySince: undefined,
        nodeName: machine.name,
        hasOtherShape: machine.pool && machine.shape !== this.shapes[`${machine.pool} worker`],
        unwantedSince: this.named.has(machine.name)
          ? (machine.unwantedSince ?? new Date(this.now).toISOString())
          : undefined,
        ...(this.down.has(machine.name) && unhealthy),
        ...(this.gone.has(machine.name) && { symptom: 'is gone', isGone: true }),
        ...(machine.role === 'master' &&
          machine.phase === 'Draining' &&
          !this.members.has(machine.name) &&
          unhealthy),
      })),
      etcd: [...this.members].map((id) => {
        const isLearner = id.startsWith('learner');
        return {
          id,
          name: isLearner ? '' : id,
          isLearner,
          isHealthy: !isLearner && !this.down.has(id),
        };
      }),
      targets: targetsOf(this, {
        scaleRequests: new Map([...this.scales].map(([pool, scales]) => [pool, requestOf(scales)])),
        isSpot: (group) => this.#poolOf(group)?.spot,
      }),
      repairs: [],
      now: this.now,
    };
  }

  /** What the workflow would be working towards. */
  goal() {
    const { machines } = this.status;
    const version = oldestOf(versionsOf(machines));
    const path = upgradePath({
      version,
      controlPlaneVersion: newestOf(versionsOf(machines, 'master')),
      target: this.spec.version,
      available: VERSIONS,
    });
    const state = this.observe();
    return stagesOf(path, oldestOf(versionsOf(machines, 'worker')) ?? version)
      .flatMap((stage) =>
        ['master', ...(stage.includesWorkers ? ['worker'] : [])].map((role) => ({
          role,
          version: stage.version,
        })),
      )
      .find((goal) => !hasReached(state, goal));
  }

  /** One action, of which `outcome` may spoil the rest. Returns it. */
  step(policy, outcome = 'fine') {
    const state = this.observe();
    const action = nextAction(state, policy, this.goal());
    if (action?.type === 'retire') this.#expectRightMachines(state, action.machines);
    this.status = statusAfter(this, state, action, this.shapes);
    if (action?.type === 'add') this.#expectWithinMaximum(action.orders[0], policy);
    if (action?.type === 'removeEtcdMember') this.members.delete(action.member.id);
    const names = action?.machines?.map(({ name }) => name) ?? [];
    for (const machine of this.status.machines.filter(({ name }) => names.includes(name))) {
      if (action.type === 'join') this.#join(machine, outcome);
      if (action.type === 'retire') this.#retire(machine, outcome);
    }
    return action;
  }

  /** Whether anything is wrong with the machine, or the spec asks for another in its place. */
  #isSpent(machine) {
    const pool = this.#poolOf(machine);
    return (
      [this.down, this.gone, this.named].some((names) => names.has(machine.name)) ||
      isOlder(machine.version, this.spec.version) ||
      machine.shape !== this.shapes[`${machine.pool} worker`] ||
      pool?.zones?.includes(machine.zone) === false
    );
  }

  #expectWithinMaximum(order, policy) {
    const pool = this.#poolOf(order);
    if (!pool) return;
    const machines = this.status.machines.filter(
      (each) => each.pool === pool.name && !isDiscarded(each),
    );
    const mayReplace =
      this.disturbed.has(pool.name) || machines.some((each) => this.#isSpent(each));
    expect(machines.length, 'a pool passes its maximum only by its surge').toBeLessThanOrEqual(
      boundsOf(pool).max + (mayReplace ? (pool.maxSurge ?? policy.maxSurge) : 0),
    );
  }

  #expectRightMachines(state, leaving) {
    // A machine that is Draining already was checked when its drain began.
    const working = inService(leaving, 'worker').filter(
      ({ symptom, phase }) => !symptom && phase === 'Joined',
    );
    for (const [name, machines] of Map.groupBy(working, ({ pool }) => pool ?? 'worker')) {
      const pool =
        name === 'worker' ? { replicas: this.spec.workerNum } : this.#poolOf(machines[0]);
      if (!pool) continue;
      const unnamed = machines.filter((machine) => !this.named.has(machine.name));
      if (unnamed.length === 0) continue;
      expect(
        this.serving(name).length - machines.length,
        'a working machine goes only if its pool keeps its minimum',
      ).toBeGreaterThanOrEqual(boundsOf(pool).min);
      if (name === 'worker' || this.disturbed.has(name)) continue;
      expect(
        unnamed.filter((machine) => !this.#isSpent(machine)),
        'no machine goes in the place of another',
      ).toEqual([]);
      const { count } = state.targets.find((target) => target.pool === name);
      expect(this.serving(name).length - machines.length).toBeGreaterThanOrEqual(count);
    }
  }

  #join(machine, outcome) {
    const masters = versionsOf(this.status.machines, 'master').map(minorOf);
    const minor = minorOf(machine.version);
    if (machine.role === 'worker') {
      expect(new Set(masters), 'a worker joins at the minor of all masters').toEqual(
        new Set([minor]),
      );
    } else if (machine.phase === 'Planned') {
      expect(
        [...this.members].filter((name) => name.startsWith('learner') || this.down.has(name)),
        'a master joins a healthy etcd',
      ).toEqual([]);
      expect(
        this.status.machines.filter(({ role, phase }) => role === 'master' && phase === 'Booting'),
      ).toEqual([]);
    }
    machine.zone ??= 'any';
    machine.phase = { fine: 'Joined', crash: 'Booting', failure: 'Failed' }[outcome];
    const pool = this.#poolOf(machine);
    if (outcome === 'failure' && (pool?.autoscale || pool?.spot)) {
      Object.assign(this.status, withSetback(this.status, [machine], 'no capacity', this.now));
    }
    if (machine.role === 'worker') return;
    this.members.delete(`learner-${machine.name}`);
    this.members.add(outcome === 'fine' ? machine.name : `learner-${machine.name}`);
  }

  #retire(machine, outcome) {
    if (outcome === 'failure') return;
    this.members.delete(machine.name);
    if (outcome === 'fine') {
      this.status.machines = this.status.machines.filter((other) => other !== machine);
    }
  }

  expectSkewKept() {
    const [masters, workers] = ['master', 'worker'].map((role) =>
      versionsOf(this.status.machines, role).map(minorOf),
    );
    expect(
      Math.max(...masters) - Math.min(...masters),
      'API servers are a minor apart at most',
    ).toBeLessThanOrEqual(1);
    expect(Math.max(0, ...workers), 'no kubelet is newer than an API server').toBeLessThanOrEqual(
      Math.min(...masters),
    );
    expect(
      Math.max(...masters) - Math.min(...masters, ...workers),
      'no kubelet is more than three minors behind',
    ).toBeLessThanOrEqual(3);
  }
}
