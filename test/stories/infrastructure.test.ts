// The Infrastructure named "cluster" describes the hub's own platform.
import { expect, onTestFinished, test } from 'vitest';
import { infrastructures } from '../../src/api/infrastructure.ts';
import { configMaps, namespaces } from '../../src/kube/builtin.ts';
import { hub, untilStatus, withCondition } from '../support/sandbox/sandbox.ts';

const SOURCE = { namespace: 'openshift-config', name: 'provider' };
const PUBLISHED = { namespace: 'openshift-config-managed', name: 'kube-cloud-config' };

test("an Infrastructure waits for the cloud provider's configuration, and then publishes it", async () => {
  const infrastructure = await hub.create(infrastructures, {
    metadata: { name: 'cluster' },
    spec: { cloudConfig: { name: SOURCE.name, key: 'config' } },
  });
  onTestFinished(async () => {
    await hub.delete(infrastructures, infrastructure.metadata);
    for (const key of [SOURCE, PUBLISHED]) await hub.delete(configMaps, key);
  });
  const status = { platformStatus: { type: 'OpenStack' } };
  await hub.patch(infrastructures, infrastructure.metadata, { status }, 'status');
  await untilStatus(
    infrastructures,
    infrastructure,
    withCondition('Stalled', { reason: 'CloudConfigNotFound' }),
  );

  await hub.apply(namespaces, { metadata: { name: SOURCE.namespace } });
  await hub.create(configMaps, { metadata: SOURCE, data: { config: '[Global]\n' } });
  await untilStatus(infrastructures, infrastructure, withCondition('Ready'));
  expect((await hub.get(configMaps, PUBLISHED)).data).toEqual({ 'cloud.conf': '[Global]\n' });
});
