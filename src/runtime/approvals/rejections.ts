// A rejection of a stage, of new content or of a gate edit. What was asked for stays where it is, and
// is not asked for again until it changes or someone runs `slipway retry`.
import type { ApprovalSpec, Decision, Rejection } from '../../api/approval.ts';
import { annotations } from '../../api/names.ts';
import type { Report } from '../../api/status.ts';
import { digest } from '../../common/digest.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { isSameQuestion, type ApprovalRequest, type Question } from './rules.ts';

type Rejectable = KubeObject & { status?: { rejections?: Rejection[] } };

type Asked = Question & Pick<ApprovalSpec, 'clusters'>;

/** Content that was rejected for some protected clusters may still be right for others. */
const keyOf = ({ metadata }: KubeObject, { topic, change, stage, clusters }: Asked): string =>
  digest([
    topic,
    change,
    stage,
    topic === 'ProtectedClusters' && clusters,
    metadata.annotations?.[annotations.retry],
  ]);

export const rejectionOf = (object: Rejectable, question: Asked): Rejection | undefined =>
  object.status?.rejections?.find(({ request }) => request === keyOf(object, question));

/** The new `status.rejections`, or undefined if the object no longer asks that. `requests` includes rejected ones. */
export function rejectionsAfter(
  object: Rejectable,
  requests: readonly ApprovalRequest[],
  asked: ApprovalSpec,
  { by, reason }: Decision,
): Rejection[] | undefined {
  const others = requests.filter((request) => !isSameQuestion(request, asked));
  if (others.length === requests.length) return undefined;
  return [
    ...others.flatMap((request) => rejectionOf(object, request) ?? []),
    { request: keyOf(object, asked), by, reason },
  ];
}

/** Adds to a status message what it would not tell otherwise: rejections, and requests that hold nothing up. */
export function messageWithRequests(
  { reason, message }: Pick<Report, 'reason' | 'message'>,
  object: Rejectable,
  requests: readonly ApprovalRequest[],
): string {
  const notes = requests.flatMap((request) => {
    const rejection = rejectionOf(object, request);
    if (rejection) {
      const why = rejection.reason ? ` (${rejection.reason})` : '';
      return `${rejection.by} rejected the request to ${request.summary}${why}; change the spec, or run "slipway retry" to ask again`;
    }
    return request.topic === 'GateEdit'
      ? 'An edit weakens a gate, so the earlier stages apply until an approver accepts it; see "slipway approvals"'
      : [];
  });
  const blocking = requests.filter(({ topic, isUpcoming }) => topic !== 'GateEdit' && !isUpcoming);
  const isRefused =
    reason === 'AwaitingApproval' &&
    blocking.length > 0 &&
    blocking.every((each) => rejectionOf(object, each));
  return (isRefused ? notes : [message, ...notes]).join('. ');
}
