import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { fairnessKeyOf, RunPriorities } from '../../../temporal/priorities.ts';
import { times } from '../../support/heavy-input.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const subject = (namespace, name) => ({ kind: 'Distribution', namespace, name: String(name) });

test("a flood lowers its own namespace's priority for a minute, and no other's", () => {
  const priorities = new RunPriorities();
  const flood = times(500, (index) => priorities.next(subject('busy', index)).priorityKey);
  expect([1, 2, 3, 4, 5].map((key) => flood.indexOf(key))).toEqual([0, 5, 20, 80, 320]);
  expect(priorities.next(subject('quiet', 0))).toEqual({ fairnessKey: 'quiet', priorityKey: 1 });
  vi.advanceTimersByTime(60_000);
  expect(priorities.next(subject('busy', 0)).priorityKey).toBe(1);
});

test('many edits of one object are no flood', () => {
  const priorities = new RunPriorities();
  expect(times(100, () => priorities.next(subject('team', 'web'))).at(-1).priorityKey).toBe(1);
});

test.for([
  [{ kind: 'Cluster', name: 'east' }, 'kind/Cluster'],
  [{ kind: 'Tenant', cluster: 'east', namespace: 'team', name: 'a' }, 'member/east'],
  [{ kind: 'Tenant', cluster: 'x'.repeat(253), name: 'a' }, `member/${'x'.repeat(57)}`],
])('an object that is in no namespace of the hub has a key that Temporal accepts', ([of, key]) => {
  expect(fairnessKeyOf(of)).toBe(key);
});
