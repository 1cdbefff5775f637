// The manifest that is sent to a member: the delivered one, with the owner's marks and the member's own fields.
import { annotations } from '../../../src/api/names.ts';
import { asRecord } from '../../../src/common/json.ts';
import { describeRef, isSecret } from '../../../src/delivery/content/render.ts';
import { contentDigestOf, stampOn, type Stamp } from '../../../src/delivery/sync/known-content.ts';
import { secretData } from '../../../src/kube/builtin.ts';
import { ONLY_IF_ABSENT, type KubeClient } from '../../../src/kube/client.ts';
import { keyIn, type KubeObject, type Manifest, type Resource } from '../../../src/kube/objects.ts';
import { ownerMarkOf, ownerMarks, type LastWrite, type Owner } from './ownership.ts';
import { mergeMemberFields } from './shared-fields.ts';

/** One object on its way to one member. */
export interface Write {
  member: KubeClient;
  owner: Owner;
  resource: Resource;
  object: Manifest;
  /** The member has accepted this very manifest before. */
  isRepair: boolean;
}

export const ABSENT: LastWrite = { resourceVersion: ONLY_IF_ABSENT };

export const describeWrite = ({ resource, object }: Write): string =>
  describeRef({ kind: object.kind, ...keyIn(resource, object.metadata) });

/** Applying it fails with a conflict unless the object is still as in `live`, or still absent. */
export async function manifestOver(
  write: Write,
  live: KubeObject | undefined,
  last = lastWriteOf(live, write.owner),
): Promise<Manifest> {
  const { member, owner, object } = write;
  const plain = withPlainData(object);
  return withMarks(write, await mergeMemberFields(member, owner, plain, live), last);
}

function withMarks(write: Write, object: Manifest, last: LastWrite): Manifest {
  return {
    ...object,
    metadata: {
      ...keyIn(write.resource, object.metadata),
      ...ownerMarks(object, write.owner, { ...last, stamp: stampFor(write, last) }),
      finalizers: object.metadata.finalizers,
      resourceVersion: last.resourceVersion,
    },
  };
}

export function lastWriteOf(live: KubeObject | undefined, owner: Owner): LastWrite {
  if (!live) return ABSENT;
  const { resourceVersion, annotations: marks = {} } = live.metadata;
  // Another owner's stamp cannot be compared with this owner's record.
  return ownerMarkOf(live) === owner.id
    ? { resourceVersion, stamp: stampOn(live), isTakenOver: annotations.takenOver in marks }
    : { resourceVersion, isTakenOver: true };
}

/** A copy's stamp is written only when its manifest changes. */
function stampFor({ owner, object, isRepair }: Write, before: LastWrite): Stamp | undefined {
  const digest = contentDigestOf(object);
  if (before.stamp?.digest === digest) return before.stamp;
  const exists = before.resourceVersion !== ONLY_IF_ABSENT;
  // A repair does not add a missing stamp, because that change would be reported as drift.
  return isRepair && exists && !before.stamp ? undefined : { digest, changedAt: owner.changedAt };
}

/** Server-side apply never removes a key that was set through `stringData`. */
function withPlainData(object: Manifest): Manifest {
  if (!isSecret(object) || !object.stringData) return object;
  const texts = Object.entries(asRecord(object.stringData)).map(([key, text]): [string, string] => [
    key,
    typeof text === 'string' ? text : '',
  ]);
  return {
    ...object,
    stringData: undefined,
    data: { ...asRecord(object.data), ...secretData(Object.fromEntries(texts)) },
  };
}
