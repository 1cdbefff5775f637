import { annotations } from '../domain/names.ts';
import { lifecycles } from '../lifecycles/index.ts';
import { describeTarget, fetchTarget, openHub, parseTarget, type HubOptions } from './hub.ts';
import { say } from './output.ts';

/** These are writes to the hub rather than signals, so they fall under its RBAC and survive anything. */
const annotate =
  (annotation: string, value: () => string | null, done: string) =>
  async (text: string, options: HubOptions): Promise<void> => {
    const { hub, namespace } = openHub(options);
    const target = parseTarget(
      text,
      Object.values(lifecycles).map(({ kind }) => kind),
      namespace,
    );
    await fetchTarget(hub, target);
    await hub.patch(target.kind, target.key, {
      metadata: { annotations: { [annotation]: value() } },
    });
    say(`${describeTarget(target)} ${done}`);
  };

export const retry = annotate(
  annotations.retry,
  () => new Date().toISOString(),
  'will be tried again',
);
export const pause = annotate(annotations.paused, () => 'true', 'paused');
export const resume = annotate(annotations.paused, () => null, 'resumed');
