import { expect, test } from 'vitest';
import { deleteDeliveryRecords } from '../../../src/cli/install/delivery-records.ts';

test('deleting the CRDs takes the records of deliveries along, and no other Secret', async () => {
  const stored = [
    ['inventory', 'slipway.dev/record', 'distribution/team/web'],
    ['revision', 'slipway.dev/revision', 'application/team/web'],
    ['status of a delivery', 'slipway.dev/status', 'application/team/web'],
    ['status of a claim', 'slipway.dev/status', 'clusterclaim/team/dev'],
    ['chart', 'slipway.dev/content'],
    ['delivered to the hub itself', 'Opaque', 'distribution/slipway-system/web'],
  ];
  const deleted = [];
  await deleteDeliveryRecords({
    list: async (_resource, { fieldSelector, labelSelector }) =>
      stored
        .filter(([, type]) => fieldSelector === `type=${type}` || labelSelector === type)
        .map(([name, , owner]) => ({
          metadata: { name, annotations: { 'slipway.dev/owner': owner } },
        })),
    delete: async (_resource, { name }) => void deleted.push(name),
  });
  expect(deleted).toEqual(['inventory', 'revision', 'status of a delivery', 'chart']);
});
