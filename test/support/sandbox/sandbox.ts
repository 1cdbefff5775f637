import { randomBytes } from 'node:crypto';
import { expect, inject, vi } from 'vitest';
import { clusters } from '../../../src/api/cluster.ts';
import { infrastructures } from '../../../src/api/infrastructure.ts';
import { findCondition } from '../../../src/api/status.ts';
import { events, namespaces, serviceAccounts } from '../../../src/kube/builtin.ts';
import { KubeClient } from '../../../src/kube/client.ts';
import { renderKubeconfig } from '../../../src/kube/stored-kubeconfig.ts';
import { SandboxFolder } from '../../../src/sandbox/folder.ts';
import { Processes } from '../../../src/sandbox/processes/processes.ts';
import { connect } from '../../../temporal/connection.ts';
import { run, runSlipway } from '../programs.ts';

export const folder = new SandboxFolder(inject('sandbox'));
export const processes = new Processes(folder);
export const launchOf = (name) => JSON.parse(folder.read(`state/processes/${name}.json`));
export const hub = folder.client('hub');
export const members = Object.fromEntries(
  folder.info.members.map((name) => [name, folder.client(name)]),
);
export const currentBuild = launchOf('watcher').env.SLIPWAY_BUILD;
export const temporal = connect(
  { address: folder.info.temporal.address, namespace: 'default' },
  currentBuild,
);

const env = { KUBECONFIG: folder.hubKubeconfig, TEMPORAL_ADDRESS: folder.info.temporal.address };
export const slipway = (...args) => runSlipway(args, { env });
export const kubectl = (args, input) =>
  run(folder.info.programs.kubectl, [`--cache-dir=${folder.path('state/kubectl')}`, ...args], {
    env,
    input,
  });

/** Runs a command that must succeed, and returns what it printed. */
export async function slipwayOk(...args) {
  const { status, stdout, stderr } = await slipway(...args);
  expect(status, stderr).toBe(0);
  return stdout;
}

export const unique = (prefix) => `${prefix}-${randomBytes(3).toString('hex')}`;

/** Repeats `check` until it stops throwing. */
export const eventually = (check, timeout = 90_000) =>
  vi.waitFor(check, { timeout, interval: 250 });

export async function newNamespace(prefix = 'team') {
  return (await hub.create(namespaces, { metadata: { name: unique(prefix) } })).metadata.name;
}

export const keyOf = ({ metadata: { name, namespace } }) => ({ name, namespace });

/** Waits until the status describes the current generation and contains `expected`. */
export const untilStatus = (kind, object, expected, timeout) =>
  untilObject(
    () => hub.get(kind, keyOf(object)),
    (live) => {
      expect(live?.status, live?.status?.message).toMatchObject({
        observedGeneration: live?.metadata.generation,
        ...expected,
      });
      expectCurrentConditions(live);
    },
    timeout,
  );

/**
 * Reads an object until `check` accepts it, and returns it. The test fails if any version of it that
 * was read on the way had conditions that contradict each other.
 */
export async function untilObject(read, check, timeout) {
  const contradictions = [];
  const accepted = await eventually(async () => {
    const live = await read();
    const states = statesOf(live);
    if (states.length > 1) contradictions.push(states);
    check(live);
    return live;
  }, timeout);
  expect(contradictions, 'Ready, Reconciling and Stalled exclude each other').toEqual([]);
  return accepted;
}

/** A Distribution's `conditions` is a map of members, and has no such states. */
function statesOf(object) {
  const conditions = object?.status?.conditions;
  if (!Array.isArray(conditions)) return [];
  return ['Ready', 'Reconciling', 'Stalled'].filter(
    (type) => findCondition(conditions, type)?.status === 'True',
  );
}

/** Matches a status whose condition `type` is True, or has the fields in `more`. */
export const withCondition = (type, more = {}) => ({
  conditions: expect.arrayContaining([expect.objectContaining({ type, status: 'True', ...more })]),
});

/** Matches a status whose Ready condition has this reason and message, whether it is True or False. */
export const withReadyReason = (reason, message = '') =>
  withCondition('Ready', {
    status: expect.any(String),
    reason,
    message: expect.stringMatching(message),
  });

/** Ready must describe the current generation, and no condition but an Application's own and BackedUp may hold beside the state. */
function expectCurrentConditions({ metadata, status }) {
  if (!Array.isArray(status.conditions)) return;
  const holding = status.conditions.filter(
    ({ type, status: truth }) => truth === 'True' && !/^(Successed|BackedUp)/.test(type),
  );
  expect(holding.length, 'the conditions that are True').toBeLessThanOrEqual(1);
  expect(findCondition(status.conditions, 'Ready').observedGeneration).toBe(metadata.generation);
}

export const untilGone = (client, kind, key, timeout) =>
  eventually(async () => expect(await client.get(kind, key)).toBeUndefined(), timeout);

export const untilRun = (workflowId, status) =>
  eventually(async () => {
    const described = await temporal.workflow.getHandle(workflowId).describe();
    expect(described.status.name).toBe(status);
    return described;
  });

export async function fetchEvents({ metadata: { name, namespace = 'default' } }) {
  return hub.list(events, { namespace, fieldSelector: `involvedObject.name=${name}` });
}

/** A user who holds one of Slipway's roles in one namespace. */
export async function userWithRole(role, namespace) {
  const account = { name: unique('user'), namespace };
  await hub.create(serviceAccounts, { metadata: account });
  await hub.applyManifest({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    metadata: account,
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', ...account }],
  });
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account.name}/token`;
  const { status } = await hub.send({ method: 'POST', path, body: { spec: {} } });
  const endpoint = { ...hub.endpoint, credentials: { token: status.token } };
  const client = KubeClient.to(endpoint);
  await eventually(() => client.list(events, { namespace }));
  return {
    client,
    kubeconfig: folder.write(`state/${account.name}.kubeconfig`, renderKubeconfig('hub', endpoint)),
  };
}

/** Suspends a member's API server while `work` runs. Connections to it hang, and are not refused. */
export async function whileFrozen(name, work) {
  process.kill(processes.pids[name], 'SIGSTOP');
  try {
    return await work();
  } finally {
    process.kill(processes.pids[name], 'SIGCONT');
    await eventually(async () => expect(await members[name].isReady()).toBe(true));
    const since = Date.now();
    await eventually(async () => {
      const { status } = await hub.get(clusters, { name });
      expect(status.state).toBe('Approved');
      expect(Date.parse(status.lastKeepAliveTime)).toBeGreaterThan(since);
    });
  }
}

/** Changes a shared member's Cluster while `work` runs. */
export async function withClusterSpec(name, spec, work) {
  const original = (await hub.get(clusters, { name })).spec;
  await hub.patch(clusters, { name }, { spec });
  try {
    return await work();
  } finally {
    await hub.patch(
      clusters,
      { name },
      {
        spec: Object.fromEntries(
          Object.keys(spec).map((field) => [field, original[field] ?? null]),
        ),
      },
    );
  }
}

/** Why the hub would refuse a manifest, or undefined if it would take it. Nothing stays stored. */
export async function findAdmissionError(manifest) {
  const resource = await hub.discover(manifest);
  if (manifest.kind === infrastructures.kind) return findAdmissionErrorWithStatus(manifest);
  const metadata = { ...manifest.metadata, namespace: resource.namespaced ? 'default' : undefined };
  return hub.apply(resource, { ...manifest, metadata }, { dryRun: true }).then(
    () => undefined,
    ({ message }) => message,
  );
}

/** An Infrastructure's status is written by its user, which takes a second request. */
async function findAdmissionErrorWithStatus({ status, ...manifest }) {
  const metadata = { name: unique('sample') };
  try {
    await hub.create(infrastructures, { ...manifest, metadata });
    if (status) await hub.patch(infrastructures, metadata, { status }, 'status');
    return undefined;
  } catch (error) {
    return error.message;
  } finally {
    await hub.delete(infrastructures, metadata);
  }
}
