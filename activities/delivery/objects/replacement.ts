// Checks that an object may be deleted and created again, in order to change an immutable field.
import { asRecord, asText, recordsIn, valueAt } from '../../../src/common/json.ts';
import { ignoredPathsOf } from '../../../src/delivery/content/ignore-rules.ts';
import { refOf } from '../../../src/delivery/content/render.ts';
import { isJobOrPod, usesVolumeClaims } from '../../../src/delivery/content/workload.ts';
import { holdingsOf, withoutHoldings } from '../../../src/delivery/fields/exclusive.ts';
import {
  BY_HAND,
  HOLDS_DATA,
  isBinding,
  objectionToReplacing,
} from '../../../src/delivery/fields/immutable.ts';
import { applyLocally } from '../../../src/delivery/fields/local-apply.ts';
import { contentDigestOf, stampOn } from '../../../src/delivery/sync/known-content.ts';
import { namespaced, volumeClaims } from '../../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT } from '../../../src/kube/client.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import { metadataOf, type KubeObject, type Manifest } from '../../../src/kube/objects.ts';
import { groupOf } from '../../../src/kube/refs.ts';
import { cannotChange } from './errors.ts';
import { describeWrite, lastWriteOf, manifestOver, type Write } from './manifest.ts';
import { ownerMarkOf } from './ownership.ts';
import { checkAutoscaled } from './shared-fields.ts';

export interface Replacement {
  /** The object as it would be afterwards. */
  next: KubeObject;
  /** Applying it creates the new object, and fails with a conflict while the old one is there. */
  successor: Manifest;
  /** The fields that could not be changed. */
  immutable: string[];
}

const statefulSets = namespaced('apps/v1', 'StatefulSet');

/** Throws unless the object may be replaced and the member would accept the new one. */
export async function planReplacement(
  write: Write,
  live: KubeObject,
  immutable: string[],
): Promise<Replacement> {
  const { member, owner, resource, object } = write;
  const last = { ...lastWriteOf(live, owner), resourceVersion: ONLY_IF_ABSENT };
  const successor = await withPresentSize(write, await manifestOver(write, undefined, last), live);
  const specified = owner.specifiedMarksOf(refOf(object));
  const objection =
    objectionToReplacing(successor, live, specified) ?? (await findObjection(write, live));
  if (objection) throw cannotChange(immutable, describeWrite(write), objection);

  const probe = withoutHoldings(successor, holdingsOf(object, live));
  const metadata = { ...probe.metadata, resourceVersion: undefined };
  // The server finds that the name is taken only after validation and admission have passed.
  await member.create(resource, { ...probe, metadata }, { dryRun: true }).catch(ignoring(409));
  const next = applyLocally(live, successor, ({ subresource }) => !subresource);
  return { next, successor, immutable };
}

/** A workload whose size is not the manifest's to say must not start again from one replica. */
async function withPresentSize(
  { member, object }: Write,
  successor: Manifest,
  live: KubeObject,
): Promise<Manifest> {
  const [wanted, replicas] = [successor, live].map((each) => valueAt(each, 'spec', 'replicas'));
  if (replicas === undefined || wanted === replicas) return successor;
  const isIgnored = ignoredPathsOf(object).some((path) => path.join('/') === 'spec/replicas');
  // An autoscaler neither scales a workload up from zero nor overrules a zero in the manifest.
  const isKept =
    isIgnored ||
    wanted === undefined ||
    (wanted !== 0 && replicas !== 0 && (await checkAutoscaled(member, successor)));
  return isKept ? { ...successor, spec: { ...asRecord(successor.spec), replicas } } : successor;
}

async function findObjection(write: Write, live: KubeObject): Promise<string | undefined> {
  if (ownerMarkOf(live) !== write.owner.id) {
    return `it is not replaced before it has been adopted; adopt it as it is first, or delete it in the member and run "slipway retry"`;
  }
  // Whoever changed this job would change the next one too, which would then be replaced without end.
  if (isJobOrPod(write.object) && stampOn(live)?.digest === contentDigestOf(write.object)) {
    return 'something in the member has changed it; list the field in spec.ignoreFields';
  }
  if (isBinding(write.object)) {
    const isOwn = await checkBindsSlipway(write, live);
    return isOwn ? `it gives Slipway its own rights in the cluster; ${BY_HAND}` : undefined;
  }
  return (await checkOwnsVolumes(write, live)) ? HOLDS_DATA : undefined;
}

/** An operator's object takes its volumes with it. Kubernetes' own groups without a dot make none that last. */
async function checkOwnsVolumes({ member, object }: Write, live: KubeObject): Promise<boolean> {
  if (!groupOf(object).includes('.')) return false;
  if (usesVolumeClaims({ ...object, ...live })) return true;
  const { namespace, uid } = live.metadata;
  const lists = await Promise.all(
    [volumeClaims, statefulSets].map((kind) => member.list(metadataOf(kind), { namespace })),
  );
  return lists
    .flat()
    .some(({ metadata }) => metadata.ownerReferences?.some((it) => it.uid === uid));
}

/** Without such a binding, Slipway might not be allowed to create the new one. */
async function checkBindsSlipway({ member }: Write, binding: KubeObject): Promise<boolean> {
  const review = await member
    .send<{ status: { userInfo: { username?: string; groups?: string[] } } }>({
      method: 'POST',
      path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      body: {},
    })
    .catch(ignoring(403, 404));
  const { username, groups = [] } = review?.status.userInfo ?? {};
  return recordsIn(valueAt(binding, 'subjects')).some(({ kind, namespace, name }) => {
    if (kind === 'Group') return name !== 'system:authenticated' && groups.includes(asText(name));
    const account = `system:serviceaccount:${asText(namespace ?? binding.metadata.namespace)}:`;
    return username === (kind === 'ServiceAccount' ? account : '') + asText(name);
  });
}
