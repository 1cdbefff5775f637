// Finds out which of its objects a member already holds as they should be, so that only the others are written.
import type { Deliverable } from '../../../src/delivery/content/content.ts';
import { withoutPayload } from '../../../src/delivery/health/fingerprint.ts';
import { isJobOrPod } from '../../../src/delivery/content/workload.ts';
import { jobKeyOf, recordedOutcomeOf } from '../../../src/delivery/health/jobs.ts';
import { hasAllFieldsOf } from '../../../src/delivery/sync/intact.ts';
import { contentDigestOf, stampOn } from '../../../src/delivery/sync/known-content.ts';
import { ignoring } from '../../../src/kube/errors.ts';
import {
  keyIn,
  keyText,
  type KubeObject,
  type Manifest,
  type Resource,
} from '../../../src/kube/objects.ts';
import { withJobFinalizer } from '../objects/job-finalizer.ts';
import { ownerSelectorOf, ownerMarkOf, ownerMarks, wasReleased } from '../objects/ownership.ts';
import type { CopyScope } from './scope.ts';
import { sideBySide } from './side-by-side.ts';
import type { Release } from './sync-object.ts';

/** The owner's copies of these objects, with one request for each kind. A copy that cannot be read now is left out. */
export async function fetchCopies(
  copyScope: CopyScope,
  objects: readonly Manifest[],
): Promise<Map<Manifest, KubeObject>> {
  const byType = Map.groupBy(objects, ({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  const copies = new Map<Manifest, KubeObject>();
  await sideBySide(byType.values(), async (ofType) => {
    // The kind may come with a CRD of this very release.
    const resource = ofType[0] && (await copyScope.member.discover(ofType[0]));
    if (!resource) return;
    // Credentials that may not list the kind can still read each object, as its apply will.
    const found = await fetchOfType(copyScope, withoutPayload(resource), ofType).catch(
      ignoring(403, 404),
    );
    const byKey = new Map(found?.map((live) => [keyText(live.metadata), live]));
    for (const object of ofType) {
      const live = byKey.get(keyText(keyIn(resource, object.metadata)));
      if (live && ownerMarkOf(live) === copyScope.owner.id) copies.set(object, live);
    }
  });
  return copies;
}

async function fetchOfType(
  { member, owner }: CopyScope,
  resource: Resource,
  objects: readonly Manifest[],
): Promise<KubeObject[]> {
  const [first, ...others] = objects.map(({ metadata }) => keyIn(resource, metadata));
  // To select by label, the server reads every object of the kind, which is wasteful for one.
  if (first && others.length === 0) {
    const live = await member.getIfServed(resource, first);
    return live ? [live] : [];
  }
  const isOneNamespace = others.every(({ namespace }) => namespace === first?.namespace);
  return member.list(resource, {
    namespace: isOneNamespace ? first?.namespace : undefined,
    labelSelector: ownerSelectorOf(owner.id),
  });
}

/** The manifest that a copy's stamp is a digest of. */
export const asWritten = (owner: Deliverable, object: Manifest): Manifest =>
  isJobOrPod(object) ? withJobFinalizer(object, jobKeyOf(owner, object)) : object;

/** Whether the copy was last written from this very manifest. */
export const hasStampOf = ({ scope }: Release, object: Manifest, live: KubeObject): boolean =>
  stampOn(live)?.digest === contentDigestOf(asWritten(scope.object, object));

/** A Job or a Pod whose end is on record is never written again. */
export const hasEnded = ({ scope, outcomes }: Release, object: Manifest): boolean =>
  isJobOrPod(object) && recordedOutcomeOf(outcomes, scope.object, object) !== undefined;

/** Whether an apply of the manifest would change nothing. */
export function isUpToDate(release: Release, object: Manifest, live: KubeObject): boolean {
  if (live.metadata.deletionTimestamp || wasReleased(live)) return false;
  const written = asWritten(release.scope.object, object);
  const marks = ownerMarks(written, release.copyScope.owner, {});
  const marked = { ...written, metadata: { ...written.metadata, ...marks } };
  return hasStampOf(release, object, live) && hasAllFieldsOf(marked, live);
}
