import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { findCondition, STATES } from '../../../src/api/status.ts';
import { packJson, unpackJson } from '../../../src/kube/packed-json.ts';
import { lastReportOf, statusWithReport } from '../../../src/runtime/status.ts';

const lifecycle = { toStatus: (_object, { details }) => details };
const precondition = { kind: 'Cluster', name: 'east', inputsDigest: 'abc' };
const statusFor = (report, status) =>
  statusWithReport(lifecycle, { metadata: { generation: 3 }, status }, report, precondition);

describe('a report in status', () => {
  test("has the kind's own fields, and says which spec and inputs it is for", () => {
    const report = { state: 'Ready', reason: 'Done', message: 'Done', details: { phase: 'Up' } };
    expect(statusFor(report)).toMatchObject({
      phase: 'Up',
      message: 'Done',
      observedGeneration: 3,
      observedInputs: 'abc',
      workflowId: 'cluster/east',
    });
  });

  test.for(STATES)('of state %s makes one condition True at most, and reads back', (state) => {
    const status = statusFor({ state, reason: state, message: 'Why' });
    const expected = {
      Progressing: ['Reconciling'],
      Deleting: ['Reconciling'],
      Ready: ['Ready'],
      Stalled: ['Stalled'],
    };
    const trueTypes = status.conditions.filter((each) => each.status === 'True');
    expect(trueTypes.map(({ type }) => type)).toEqual(expected[state] ?? []);
    expect(lastReportOf(lifecycle, { status })).toEqual({
      state: state === 'Deleting' ? 'Progressing' : state,
      reason: state,
      message: 'Why',
    });
  });

  test("moves a condition's time only when its status changes", () => {
    const LONG_AGO = '2020-01-01T00:00:00Z';
    const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: LONG_AGO }];
    const timeAfter = (state) =>
      findCondition(
        statusFor({ state, reason: 'New', message: 'New' }, { conditions }).conditions,
        'Ready',
      ).lastTransitionTime;
    expect(timeAfter('Stalled')).toBe(LONG_AGO);
    expect(timeAfter('Ready')).not.toBe(LONG_AGO);
  });

  test('of a retry leaves a stall standing, unless the inputs have changed since', () => {
    const stalled = statusFor({ state: 'Stalled', reason: 'DrainBlocked', message: 'Why' });
    const retrying = { state: 'Progressing', reason: 'Retrying', message: 'The hub errs' };
    expect(statusFor(retrying, stalled)).toEqual({ ...stalled, message: 'The hub errs' });

    const status = statusFor(retrying, { ...stalled, observedInputs: 'older' });
    expect(lastReportOf(lifecycle, { status })).toEqual(retrying);
  });

  test('that only waits for a restore leaves the object without a workflow id', () => {
    const report = { state: 'NotReady', reason: 'AwaitingRestore', message: 'It waits' };
    expect(statusFor(report).workflowId).toBeUndefined();
  });
});

describe('JSON that is packed in a Secret', () => {
  const schema = z.object({ count: z.number() });
  const at = { source: 'Secret system/copy', remedy: 'delete it' };

  test('reads back as it was', () => {
    expect(unpackJson(packJson({ count: 1 }), schema, at)).toEqual({ count: 1 });
  });

  test.for([
    ['is not gzip', btoa('hunter2')],
    ['is not JSON', gzipSync('hunter2').toString('base64')],
    ['has another shape', packJson({ count: 'hunter2' })],
  ])('and %s gives an error that names the Secret and quotes nothing from it', ([, packed]) => {
    const unpack = () => unpackJson(packed, schema, at);
    expect(unpack).toThrow(/^Slipway cannot read Secret system\/copy \(.+\); delete it$/);
    expect(unpack).not.toThrow('hunter2');
  });
});
