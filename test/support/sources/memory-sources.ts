// A fleet in memory, with the real steps of a source before each pass. The charts come from a web server on loopback.
import { asyncLocalStorage } from '@temporalio/activity';
import { onTestFinished } from 'vitest';
import { protectionActivities } from '../../../activities/delivery/protection.ts';
import { sourceActivities } from '../../../activities/delivery/sources/source-steps.ts';
import { repositories } from '../../../src/api/repository.ts';
import { memoryFleet } from '../delivery/memory-fleet.ts';
import { tarGz } from './archives.ts';
import { startWebServer } from './servers.ts';

const CONTEXT = { cancellationSignal: new AbortController().signal };

export async function fleetWithSources(names = ['a']) {
  const [fleet, web] = await Promise.all([memoryFleet(names), startWebServer()]);
  onTestFinished(() => web[Symbol.asyncDispose]());
  const spec = { url: web.url, allowedNamespaces: ['*'] };
  await fleet.hub.client.create(repositories, { metadata: { name: 'web' }, spec });
  const activities = {
    ...sourceActivities(fleet.dependencies),
    ...protectionActivities(fleet.dependencies),
  };

  async function step(name, id, ...args) {
    const { requestDigest, inputsDigest } = await fleet.observed(id);
    const [namespace, owner] = id.split('/');
    const precondition = {
      kind: 'Distribution',
      namespace,
      name: owner,
      requestDigest,
      inputsDigest,
    };
    return asyncLocalStorage.run(CONTEXT, () => activities[name](precondition, ...args));
  }

  async function pin(id, { access }) {
    const fetched = access && (await step('fetchSource', id));
    await step('pinSource', id, fetched).catch((error) =>
      step('recordSourceFailure', id, error, { fetched }),
    );
  }

  return {
    ...fleet,
    /** The source of a chart with this one template. */
    chart: async (template, helm = {}) => {
      const files = {
        'Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0\n',
        'templates/all.yaml': template,
      };
      await web.put({ 'chart.tgz': tarGz(files) });
      return { http: { url: `${web.url}/chart.tgz` }, helm };
    },
    /** Sets the spec if one is given, and makes one pass. Returns the status, or the error that ended it. */
    deliver: async (id, edited?) => {
      if (edited) await fleet.edit(id, edited);
      const first = await step('planSource', id);
      if (first.pin) await pin(id, first.pin);
      const plan = await step('planSource', id);
      if (plan.needsRender) await step('renderForNewClusters', id);
      if (plan.needsTidying) await step('tidySource', id);
      if (plan.inputs.hasProtectedClusters) await step('recordProtection', id);
      return fleet.pass(id).catch((error) => error);
    },
  };
}
