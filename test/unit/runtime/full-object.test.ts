import { expect, test } from 'vitest';
import { ApiError } from '../../../src/kube/errors.ts';
import { to } from '../../support/delivery/memory-fleet.ts';
import { oneDelivery } from '../../support/delivery/whole-passes.ts';

test.for([
  ['etcdserver: request is too large', /^no status fits: this object has 1,53\d KiB/],
  ['etcdserver: leader changed', /^etcdserver: leader changed$/],
])('a report that the hub answers with "%s" fails as %s', async ([message, failure]) => {
  const fleet = await oneDelivery();
  const resource = { apiVersion: 'v1', kind: 'ConfigMap', data: { text: 'x'.repeat(1_572_000) } };
  await fleet.edit({ resource, targets: to('a') });
  fleet.hub.onRequest = ({ method }) => {
    if (method === 'PUT') throw new ApiError(500, { message });
  };
  await expect(fleet.pass()).rejects.toThrow(failure);
});
