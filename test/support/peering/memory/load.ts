// Loads peering's workflows and activities with three of their imports replaced by fake-runtime.ts.
// Unit tests share one process, so these are private copies of the modules, told apart by a query.
import { registerHooks } from 'node:module';

const QUERY = '?memory';
const REPLACED = /\/(workflows\/runtime\/(activity-proxies|lifecycle)|src\/common\/wait)\.ts$/;
const COPIED = /\/(activities|workflows)\/peering\/[-\w/]+\.ts$/;

const hooks = registerHooks({
  resolve(specifier, context, resolveAsUsual) {
    const resolved = resolveAsUsual(specifier, context);
    if (!context.parentURL?.endsWith(QUERY)) return resolved;
    if (REPLACED.test(resolved.url)) {
      return { ...resolved, url: new URL('fake-runtime.ts', import.meta.url).href };
    }
    return COPIED.test(resolved.url) ? { ...resolved, url: resolved.url + QUERY } : resolved;
  },
});
const load = (path) => import(`../../../../${path}.ts${QUERY}`);

export const { createPeeringActivities } = await load('activities/peering/index');
export const { prepareForPeering } = await load('workflows/peering/cluster');
export const workflows = {
  Peering: (await load('workflows/peering/peering')).peering,
  Tenant: (await load('workflows/peering/tenant')).tenant,
  Identity: (await load('workflows/peering/identity')).identity,
  ResourceSlice: (await load('workflows/peering/resource-slice')).resourceSlice,
  Renew: (await load('workflows/peering/renew')).renew,
};
hooks.deregister();
