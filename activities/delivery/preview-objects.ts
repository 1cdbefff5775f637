// All that one cluster would get from a spec, for `slipway render`. Nothing is written.
import { messageOf } from '../../src/common/failures.ts';
import { omitAt } from '../../src/common/json.ts';
import { formatList } from '../../src/common/text.ts';
import type { Deliverable } from '../../src/delivery/content/content.ts';
import type { Redact } from '../../src/delivery/sources/hiding.ts';
import type { Manifest } from '../../src/kube/objects.ts';
import type { DeliveryDependencies } from './dependencies.ts';
import { fetchPreviewScope } from './preview-scope.ts';
import { fetchServedObjects } from './sync/deliver-copy.ts';

/** The objects in the order of delivery, and then a chart's hooks. Nothing in them is hidden yet. */
export async function previewObjects(
  dependencies: DeliveryDependencies,
  given: Deliverable,
  cluster: string,
  signal: AbortSignal,
): Promise<{ objects: Manifest[]; redact?: Redact }> {
  const preview = await fetchPreviewScope(dependencies, given, signal, cluster);
  const { scope, unanswered } = preview;
  const redact = preview.redactorOn(cluster);
  const refusal = (cause: string): Error =>
    new Error(`${cluster} would get nothing: ${redact?.(cause) ?? cause}`);
  const step = scope.plan.get(cluster);
  if (!step || !scope.targets.has(cluster)) {
    throw refusal(
      `it is not among the targets (${formatList([...scope.targets]) || 'there are none'})`,
    );
  }
  if (unanswered.has(cluster)) throw refusal(messageOf(unanswered.get(cluster)));
  if (step.action !== 'deliver') throw refusal(step.result.message);

  const copyScope = await scope.connect(cluster, signal);
  const { objects: assigned, helmRelease } = scope.assignmentOf(cluster);
  const objects: Manifest[] = [];
  for (const object of [
    ...(await fetchServedObjects(copyScope, assigned)),
    ...(helmRelease?.hooks ?? []),
  ]) {
    const isClusterScoped = (await copyScope.member.discover(object))?.namespaced === false;
    objects.push(isClusterScoped ? omitAt(object, ['metadata'], 'namespace') : object);
  }
  return { objects, redact };
}
