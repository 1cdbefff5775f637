// The Approval objects of one subject: their names and labels, and which of them are to exist.
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  approvalLabels,
  type Approval,
  type ApprovalState,
  type SubjectKind,
} from '../../api/approval.ts';
import { SYSTEM_NAMESPACE } from '../../api/names.ts';
import { digest } from '../../common/digest.ts';
import { required } from '../../common/failures.ts';
import { shortened } from '../../common/text.ts';
import {
  keyIn,
  uidOf,
  type KubeObject,
  type ObjectKey,
  type Resource,
} from '../../kube/objects.ts';
import { isSameQuestion, type ApprovalRequest } from './rules.ts';

export type SubjectKey = ObjectKey & { kind: string };

/** Where the subject's Approvals are, and the label selector that finds them. */
export const selectionOf = (subject: SubjectKey): { namespace: string; labelSelector: string } => ({
  namespace: subject.namespace ?? SYSTEM_NAMESPACE,
  labelSelector: `${approvalLabels.subject}=${subjectLabelOf(subject)}`,
});

/** `kind` is the kind of the Approval's subject. */
export const subjectKeyOf = (
  { metadata: { namespace }, spec }: Approval,
  kind: Resource,
): ObjectKey => keyIn(kind, { namespace, name: spec.subject.name });

const subjectLabelOf = ({ kind, name }: SubjectKey): string => digest([kind, name]);

export const stateOfApproval = ({ metadata }: KubeObject): string | undefined =>
  metadata.labels?.[approvalLabels.state];

export const stateOfRequest = ({ isUpcoming }: ApprovalRequest): ApprovalState =>
  isUpcoming ? 'Upcoming' : 'Waiting';

/** The hub checks an approver's right against the subject's kind, so the UID alone is not enough. */
export const isAbout = (
  { spec: { subject } }: Approval,
  kind: string,
  object: KubeObject,
): boolean => subject.kind === kind && subject.uid === object.metadata.uid;

export function newApproval(
  kind: string,
  object: KubeObject,
  request: ApprovalRequest,
  diff: string,
): Approval {
  const { name, namespace = SYSTEM_NAMESPACE, generation } = object.metadata;
  const { topic, change, stage, revision, summary, clusters } = request;
  const shown = { topic, change, stage, revision, summary, clusters };
  return {
    metadata: {
      namespace,
      // One question may be asked and decided more than once, and each decision keeps its record.
      name: `${kind.toLowerCase()}-${shortened(name, 40)}-${randomBytes(3).toString('hex')}`,
      labels: {
        [approvalLabels.state]: stateOfRequest(request),
        [approvalLabels.subjectKind]: kind,
        [approvalLabels.subject]: subjectLabelOf({ kind, name }),
      },
    },
    spec: {
      subject: {
        kind: kind as SubjectKind,
        name,
        uid: uidOf(object),
        generation: required(generation, `the generation of ${name}`),
      },
      ...shown,
      diff,
    },
  };
}

/** What an approver has read is never rewritten, so an Approval is replaced when its clusters change. */
export const shows = ({ spec }: Approval, request: ApprovalRequest): boolean =>
  isSameQuestion(spec, request) && isDeepStrictEqual(spec.clusters, request.clusters);

/** Oldest first. */
export const byTimeOfDecision = (a: Approval, b: Approval): number => timeOf(a) - timeOf(b);

function timeOf({ metadata, spec: { decision } }: Approval): number {
  return Date.parse(decision?.recordedAt ?? decision?.at ?? metadata.creationTimestamp ?? '') || 0;
}
