// The fields that both Slipway and a member's controllers write. With server-side apply alone, they would keep overwriting each other.
import { annotations } from '../../../src/api/names.ts';
import { Stalled } from '../../../src/common/failures.ts';
import { asRecord, omitAt, recordsIn, valueAt } from '../../../src/common/json.ts';
import { isListed } from '../../../src/common/memoize.ts';
import { ignoredPathsOf } from '../../../src/delivery/content/ignore-rules.ts';
import { withRestartMark } from '../../../src/delivery/content/restarts.ts';
import { authorityPathOf } from '../../../src/delivery/fields/authorities.ts';
import { withFieldsLeftAlone } from '../../../src/delivery/fields/left-alone.ts';
import { appliedFieldsOf } from '../../../src/delivery/health/fingerprint.ts';
import { confinementViolationOf, NOT_ALLOWED } from '../../../src/delivery/sync/confinement.ts';
import { namespaced } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest } from '../../../src/kube/objects.ts';
import { groupKindOf } from '../../../src/kube/refs.ts';
import type { Owner } from './ownership.ts';

const autoscalers = namespaced('autoscaling/v2', 'HorizontalPodAutoscaler');

const isServiceAccount = ({ apiVersion, kind }: Manifest): boolean =>
  apiVersion === 'v1' && kind === 'ServiceAccount';

/** Whether the manifest to apply depends on the live object. */
export const sharesFields = (object: Manifest): boolean =>
  isServiceAccount(object) ||
  valueAt(object, 'spec', 'replicas') !== undefined ||
  authorityPathOf(object) !== undefined ||
  ignoredPathsOf(object).length > 0;

/** The manifest to apply over `live`, with the fields that are others' to decide left as they are. */
export async function mergeMemberFields(
  member: KubeClient,
  owner: Owner,
  object: Manifest,
  live: KubeObject | undefined,
): Promise<Manifest> {
  const own = isServiceAccount(object) ? withPullSecrets(object, live) : object;
  if (!live) return own;
  const shared = await withReplicas(member, own, live);
  const merged = withFieldsLeftAlone(shared, live);
  if (owner.isConfined && merged !== shared) checkConfined(merged, owner.namespace);
  return withRestartMark(merged, live);
}

/** A team must not keep a forbidden value by ignoring its field. The kind has been checked before. */
function checkConfined(merged: Manifest, team: string): void {
  const violation = confinementViolationOf(merged, team, [groupKindOf(merged)]);
  if (violation) throw new Stalled(NOT_ALLOWED, `with spec.ignoreFields, ${violation}`);
}

/** A workload keeps its size if an autoscaler targets it, or if the manifest no longer says anything. */
async function withReplicas(
  member: KubeClient,
  object: Manifest,
  live: KubeObject,
): Promise<Manifest> {
  const [wanted, running] = [object, live].map((each) => valueAt(each, 'spec', 'replicas'));
  if (wanted === 0 || wanted === running) return object;
  const isOurs = valueAt(appliedFieldsOf(live), 'f:spec', 'f:replicas') !== undefined;
  // Dropping a field that nobody else has written yet would reset it to 1.
  const kept = isOurs
    ? { ...object, spec: { ...asRecord(object.spec), replicas: running } }
    : omitAt(object, ['spec'], 'replicas');
  const isDropped = wanted === undefined || wanted === null;
  // An autoscaler ignores a workload with zero replicas, so Slipway must scale that one up itself.
  if (isOurs && running === 0) {
    return isDropped && !(await checkAutoscaled(member, object)) ? kept : object;
  }
  return isDropped || (await checkAutoscaled(member, object)) ? kept : object;
}

export async function checkAutoscaled(
  member: KubeClient,
  { kind, metadata }: Manifest,
): Promise<boolean> {
  const found = await member
    .list(autoscalers, { namespace: metadata.namespace })
    .catch(ignoring(403, 404));
  return (found ?? [])
    .map((each) => asRecord(valueAt(each, 'spec', 'scaleTargetRef')))
    .some((target) => target.kind === kind && target.name === metadata.name);
}

/** Server-side apply treats the list as one field, so an annotation records which entries are Slipway's. */
function withPullSecrets(account: Manifest, live: KubeObject | undefined): Manifest {
  const namesIn = (object: unknown): string[] =>
    recordsIn(valueAt(object, 'imagePullSecrets')).map(({ name }) => String(name));
  const ours = namesIn(account);
  const former = live?.metadata.annotations?.[annotations.pullSecrets]?.split(',') ?? [];
  if (ours.length + former.length === 0) return account;
  const kept = namesIn(live).filter((name) => isListed(ours, name) || !isListed(former, name));
  const { metadata } = account;
  return {
    ...account,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, [annotations.pullSecrets]: ours.join() },
    },
    imagePullSecrets: [...new Set([...kept, ...ours])].map((name) => ({ name })),
  };
}
