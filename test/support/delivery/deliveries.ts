// Distributions and Applications with helper functions. A concurrent test cannot register its own
// clean-up, so each file removes them all in an `afterEach` or an `afterAll`.
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { applications } from '../../../src/api/application.ts';
import { distributions } from '../../../src/api/distribution.ts';
import { deployments } from '../../../src/kube/builtin.ts';
import {
  eventually,
  folder,
  hub,
  keyOf,
  members,
  newNamespace,
  slipway,
  slipwayOk,
  unique,
  untilGone,
  untilStatus,
} from '../sandbox/sandbox.ts';
import { deployment } from './distributions.ts';

const made = [];

/** Creates the object, in a new namespace unless one is given, and returns it with helper functions. */
export async function createDelivery(kind, spec, { namespace, name = unique('web') } = {}) {
  const object = await hub.create(kind, {
    metadata: { namespace: namespace ?? (await newNamespace()), name },
    spec,
  });
  const key = keyOf(object);
  const target = [`${kind.kind.toLowerCase()}/${name}`, '-n', key.namespace];
  const delivery = {
    ...object,
    key,
    target,
    workflowId: `${kind.kind.toLowerCase()}/${key.namespace}/${name}`,
    read: () => hub.get(kind, key),
    edit: (changes) => hub.patch(kind, key, { spec: changes }),
    until: (expected) => untilStatus(kind, object, expected),
    /** Runs `slipway COMMAND KIND/NAME`, which must succeed. `attempt` may fail. */
    run: (command, ...flags) => slipwayOk(...command.split(' '), ...target, ...flags),
    attempt: (command, ...flags) => slipway(...command.split(' '), ...target, ...flags),
    /** Applies `read` to the delivered Deployment on each member. Undefined where there is none. */
    onMembers: (read) =>
      Promise.all(
        Object.values(members).map(async (member) => {
          const live = await member.get(deployments, key);
          return live && read(live);
        }),
      ),
    images: () => delivery.onMembers((live) => live.spec.template.spec.containers[0].image),
    replicas: () => delivery.onMembers((live) => live.spec.replicas),
    untilReplicas: (...expected) =>
      eventually(async () => expect(await delivery.replicas()).toEqual(expected)),
    async remove() {
      await hub.delete(kind, key);
      await untilGone(hub, kind, key);
    },
  };
  made.push(delivery);
  return delivery;
}

/** Runs `slipway diff` on the delivery with this spec. */
export const runDiff = ({ apiVersion, kind, key }, spec) =>
  slipway(
    'diff',
    '-f',
    folder.write(
      `state/${unique('diff')}.yaml`,
      stringify({ apiVersion, kind, metadata: key, spec }),
    ),
  );

export const removeDeliveries = () =>
  Promise.all(made.splice(0).map((delivery) => delivery.remove()));

/** A Deployment with one replica, which becomes ready sooner than two. */
export function web(image, container = {}) {
  const { spec, ...rest } = deployment(image);
  Object.assign(spec.template.spec.containers[0], container);
  return { ...rest, spec: { ...spec, replicas: 1 } };
}

export const createDistribution = (spec, options) =>
  createDelivery(distributions, { targets: { all: true }, ...spec }, options);

export const createApplication = (spec, options) =>
  createDelivery(
    applications,
    { environment: 'prod', regions: ['east', 'west'], template: web(), ...spec },
    options,
  );

export const on = (...names) => ({ names });
