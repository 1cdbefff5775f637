import { expect, onTestFinished, test, vi } from 'vitest';
import { Fleet } from '../../../activities/members/fleet.ts';

const cluster = (name, resourceVersion = '1') => ({ metadata: { name, resourceVersion } });

/** A hub that counts its lists. `send` gives its watch one event, or breaks it with an error. */
function fleetOf(size) {
  const items = Array.from({ length: size }, (_, index) => cluster(`c${100 + index}`));
  let next = Promise.withResolvers();
  const hub = {
    list: vi.fn(async () => items),
    until: () => hub,
    pages: vi.fn(async function* () {
      yield { items, resourceVersion: '1' };
    }),
    watch: vi.fn(async function* () {
      for (;;) {
        const event = await next.promise;
        next = Promise.withResolvers();
        if (event instanceof Error) throw event;
        yield event;
      }
    }),
  };
  const fleet = new Fleet(hub);
  onTestFinished(() => fleet.close());
  return { hub, fleet, send: (event) => next.resolve(event) };
}

test('a small fleet is listed live for each pass', async () => {
  const { hub, fleet } = fleetOf(32);
  await fleet.current();
  await fleet.current();
  expect([hub.list.mock.calls.length, hub.watch.mock.calls.length]).toEqual([2, 0]);
});

test('a large fleet is listed once and then watched, and listed again while the watch is broken', async () => {
  const { hub, fleet, send } = fleetOf(33);
  await fleet.current();
  await vi.waitFor(() => expect(hub.watch).toHaveBeenCalled());
  send({ type: 'ADDED', object: cluster('a', '2') });
  await vi.waitFor(async () => expect((await fleet.current())[0].metadata.name).toBe('a'));
  expect(hub.list).toHaveBeenCalledTimes(1);

  hub.pages.mockImplementation(() => {
    throw new Error('still down');
  });
  send(new Error('down'));
  await vi.waitFor(async () => expect(await fleet.current()).toHaveLength(33));
  expect(hub.list).toHaveBeenCalledTimes(2);
});
