// A hub in memory on which Approvals work: it selects by label, and knows who is calling.
import { asyncLocalStorage } from '@temporalio/activity';
import { createDependencies } from '../../activities/dependencies.ts';
import { lifecycles } from '../../activities/lifecycle-registry.ts';
import { lifecycleActivities } from '../../activities/runtime/lifecycle.ts';
import { KubeClient } from '../../src/kube/client.ts';

export const CALLER = 'approver-1';

const ignore = () => {};
const CONTEXT = { log: { info: ignore, debug: ignore, warn: ignore } };

export const asActivity = (work) => asyncLocalStorage.run(CONTEXT, work);

/** Understands `key=value` and `key in (a,b)`. */
const isSelected = ({ metadata: { labels = {} } }, selector = '') =>
  [...selector.matchAll(/([^,= ]+)(?:=([^,]+)| in \(([^)]+)\))/g)].every(([, key, value, values]) =>
    (value ?? values).split(',').includes(labels[key]),
  );

export function clientOf(server) {
  async function json(request) {
    if (request.path.endsWith('/selfsubjectreviews')) {
      return { status: { userInfo: { username: CALLER } } };
    }
    const answer = await server.client.send(request);
    if (!answer.items) return answer;
    const items = answer.items.filter((each) => isSelected(each, request.query?.labelSelector));
    return { ...answer, items };
  }
  return new KubeClient({ endpoint: server.client.endpoint, json }, new Map());
}

/** The steps that begin and end every pass. */
export const sharedStepsOn = (hub) =>
  lifecycleActivities({ ...createDependencies(hub, []), lifecycles });

export const approvalsOn = (server, state) =>
  server
    .all('approvals')
    .filter(({ metadata }) => !state || metadata.labels['slipway.dev/state'] === state);
