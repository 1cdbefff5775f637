import { describe, expect, test } from 'vitest';
import { toApplicationStatus } from '../../../src/delivery/lifecycles/application/status.ts';
import { withPlacement } from '../../../src/delivery/status/placement-report.ts';
import { DELIVERED } from '../../../src/delivery/sync/sync-result.ts';

const PLACED = { shares: [{ replicas: 1, clusters: ['a'] }] };
const READY = { state: 'Ready', reason: 'Delivered', message: 'Healthy on 1 cluster' };
const REFUSED = { outcome: 'Refused', reason: 'ResourceRefused', message: 'no' };
const stalled = (reason) => ({ state: 'Stalled', reason, message: 'wrong' });
const reportOf = (results) => ({ ...READY, details: { results } });

const statusAfter = (report, placement, traits) =>
  toApplicationStatus(
    {
      metadata: { namespace: 'team', name: 'web', generation: 1 },
      spec: { template: { apiVersion: 'batch/v1', kind: 'CronJob' }, traits },
      status: { placement },
    },
    report,
    '2026-01-01T00:00:00Z',
  );

describe("an Application's status", () => {
  test.for([
    ['Pending before it is placed', { ...READY, state: 'Progressing' }, undefined, 'Pending'],
    ['Scheduling if it stalls before it is placed', stalled('Any'), undefined, 'Scheduling'],
    ['Scheduling while its placement has a problem', READY, { problem: 'none fits' }, 'Scheduling'],
    ['Running once it is placed, even if it stalls', stalled('Any'), PLACED, 'Running'],
  ])('is %s', ([, report, placement, phase]) =>
    expect(statusAfter(report, placement)).toMatchObject({ phase, type: 'cronjobs' }),
  );

  test.for([
    ['all is written', reportOf({ a: DELIVERED }), ['True', 'True']],
    ['the workload is refused', reportOf({ a: REFUSED }), ['False', 'Unknown']],
    [
      'a trait is refused',
      reportOf({ a: { ...REFUSED, hasTraitFailed: true } }),
      ['True', 'False'],
    ],
    ['the template is invalid', stalled('InvalidResource'), ['False', 'Unknown']],
    ['a trait is invalid', stalled('InvalidTrait'), ['Unknown', 'False']],
    ['a trait is unknown', reportOf({ a: DELIVERED }), ['True', 'False'], [{ kind: 'Service' }]],
  ])('tells the workload from the traits when %s', ([, report, [workload, trait], traits]) =>
    expect(statusAfter(report, PLACED, traits).conditions.slice(-2)).toMatchObject([
      { type: 'SuccessedScale', status: workload },
      { type: 'SuccessedUpdate', status: trait },
    ]),
  );

  test("shows one workload's status whole, and adds up the counters of several", () => {
    const result = { ...DELIVERED, workloadStatus: { replicas: 2, observedGeneration: 7 } };
    const detailsOf = (results) => statusAfter(reportOf(results), PLACED).applicationDetails;
    expect(detailsOf({ a: result })).toEqual(result.workloadStatus);
    expect(detailsOf({ a: result, b: result })).toEqual({ replicas: 4 });
  });
});

describe("an Application's report", () => {
  const staying = (isConflict) => ({ staysWithData: { clusters: ['a'], isConflict } });
  const refusals = [{ cluster: 'a', message: 'is for environment dev' }];

  test.for([
    [{ problem: 'None fits', refusals }, 'SchedulerFailed', 'None fits: a is for environment dev'],
    [{ problem: 'None fits' }, 'SchedulerFailed', 'the fleet has no cluster for this namespace'],
    [staying(true), 'StaysWithData', 'set spec.placement.moveWithoutData'],
    [staying(false), 'Delivered', 'Healthy on 1 cluster. The replicas stay on a'],
  ])('for the placement %j has the reason %s', ([placement, reason, message]) =>
    expect(withPlacement(READY, { ...PLACED, ...placement }, [])).toEqual({
      state: reason === 'Delivered' ? 'Ready' : 'Stalled',
      reason,
      message: expect.stringContaining(message),
    }),
  );
});
