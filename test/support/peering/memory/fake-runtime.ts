// What peering's workflows and activities import in place of Temporal's proxies, `runLifecycle` and the waits.
export { FINISHED } from '../../../../workflows/runtime/lifecycle.ts';

/** The fleet of the test that is running. */
export const current = { fleet: undefined };

const proxyFor = (group) => (_summary, attempts) =>
  new Proxy(
    {},
    {
      get:
        (_, name) =>
        (...args) =>
          current.fleet.call(group, name, args, attempts),
    },
  );

export const localProxy = proxyFor('local');
export const memberProxy = proxyFor('members');
export const cloudProxy = proxyFor('clouds');

export const runLifecycle = (subject, steps) => current.fleet.runPass(subject, steps);

/** Checks once. Only one pass runs at a time, so nothing could change during a wait. */
export const pollFor = async (check) => (await check()) || undefined;

/** Lets Liqo's controllers run first, because they do not wait for a pass to end. */
export async function waitFor(check, { onTimeout }) {
  await current.fleet.runLiqoControllers();
  const result = await check();
  if (!result) throw onTimeout();
  return result;
}
