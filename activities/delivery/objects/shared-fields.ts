// The fields that both Slipway and a member's controllers write. With server-side apply alone, they would keep overwriting each other.
import { annotations } from '../../../src/api/names.ts';
import { asRecord, merged, omitAt, recordsIn, valueAt } from '../../../src/common/json.ts';
import { isListed } from '../../../src/common/memoize.ts';
import { withRestartMark } from '../../../src/delivery/content/restarts.ts';
import { appliedFieldsOf, isAppliedBySlipway } from '../../../src/delivery/health/fingerprint.ts';
import { namespaced } from '../../../src/kube/builtin.ts';
import type { KubeClient } from '../../../src/kube/client.ts';
import { ignoring, type ApiError } from '../../../src/kube/errors.ts';
import type { KubeObject, Manifest, Resource } from '../../../src/kube/objects.ts';

const autoscalers = namespaced('autoscaling/v2', 'HorizontalPodAutoscaler');

const isServiceAccount = ({ apiVersion, kind }: Manifest): boolean =>
  apiVersion === 'v1' && kind === 'ServiceAccount';

/** Whether the manifest to apply depends on the live object. */
export const sharesFields = (object: Manifest): boolean =>
  isServiceAccount(object) || valueAt(object, 'spec', 'replicas') !== undefined;

/** The manifest to apply, with an autoscaler's replicas and the member's own pull secrets left as they are. */
export async function mergeMemberFields(
  member: KubeClient,
  given: Manifest,
  live: KubeObject | undefined,
): Promise<Manifest> {
  const object = withRestartMark(given, live);
  if (isServiceAccount(object)) return withPullSecrets(object, live);
  const [wanted, running] = [object, live].map((each) => valueAt(each, 'spec', 'replicas'));
  if (!live || !wanted || wanted === running) return object;
  const isOurs = valueAt(appliedFieldsOf(live), 'f:spec', 'f:replicas') !== undefined;
  // An autoscaler ignores a workload with zero replicas, so Slipway must scale that one up itself.
  if ((isOurs && running === 0) || !(await checkAutoscaled(member, object))) return object;
  // Dropping a field that nobody else has written yet would reset it to 1.
  return isOurs
    ? { ...object, spec: { ...asRecord(object.spec), replicas: running } }
    : omitAt(object, ['spec'], 'replicas');
}

async function checkAutoscaled(member: KubeClient, { kind, metadata }: Manifest): Promise<boolean> {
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

/** The path in managedFields of the outermost list in which the server found a duplicate. */
export function listWithDuplicate({ status }: ApiError): string[] | undefined {
  const [list, inside] =
    status.details?.causes
      ?.find(({ reason }) => reason === 'FieldValueDuplicate')
      ?.field?.split('[') ?? [];
  return inside === undefined ? undefined : list?.split('.').map((name) => `f:${name}`);
}

/**
 * Makes a whole list Slipway's, so that the next apply removes what others put in it. A port whose
 * number was edited is a new entry, and its name clashes with the original when that is put back.
 */
export function takeOverList(
  member: KubeClient,
  resource: Resource,
  { metadata }: KubeObject,
  list: string[],
): Promise<KubeObject> {
  const path = ['fieldsV1', ...list];
  const entries = recordsIn(metadata.managedFields);
  const whole = entries.reduce((all, entry) => merged(all, asRecord(valueAt(entry, ...path))), {});
  const managedFields = entries.map((entry) =>
    isAppliedBySlipway(entry)
      ? merged(
          entry,
          path.reduceRight((inner, name) => ({ [name]: inner }), whole),
        )
      : omitAt(entry, path.slice(0, -1), ...path.slice(-1)),
  );
  return member.patch(resource, metadata, {
    metadata: { resourceVersion: metadata.resourceVersion, managedFields },
  });
}
