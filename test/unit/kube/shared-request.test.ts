import { expect, test, vi } from 'vitest';
import { SharedRequest } from '../../../src/kube/shared-request.ts';

test('callers share a request, but never one that was sent before they asked', async () => {
  const requests = [];
  const list = new SharedRequest(
    () => new Promise((resolve, reject) => requests.push({ resolve, reject })),
  );
  const first = list.fresh();
  await vi.waitFor(() => expect(requests).toHaveLength(1));
  const later = [list.fresh(), list.fresh()];

  requests[0].reject(new Error('hub is down'));
  await expect(first).rejects.toThrow('hub is down');
  await vi.waitFor(() => expect(requests).toHaveLength(2));
  requests[1].resolve(['new']);
  expect(await Promise.all([...later, list.recent(Infinity)])).toEqual([['new'], ['new'], ['new']]);
  expect(requests).toHaveLength(2);
});
