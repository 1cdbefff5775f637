// The rules of the kinds that are approved as a whole: claims, update claims and Clusters.
import { required } from '../../common/failures.ts';
import type { JsonObject } from '../../common/json.ts';
import type { KubeObject } from '../../kube/objects.ts';
import { boundedDiff } from './diff.ts';
import type { Answer, ApprovalRequest, ApprovalRules, Question, StatusDecision } from './rules.ts';

type WithStatus = KubeObject & { status?: object };

export interface WholeObject<T extends WithStatus> {
  isWaiting(object: T): boolean;
  /** `before` and `after` are shown to approvers, so they hold no secret. */
  describe(object: T): Pick<ApprovalRequest, 'summary' | 'clusters'> & {
    before?: JsonObject;
    after: JsonObject;
  };
  /** The answer that the status shows for the current spec. */
  answerIn(object: T): Answer['answer'] | undefined;
  /** More about that answer, unless it was given automatically. */
  originOf(
    object: T,
    answer: Answer['answer'],
  ): Pick<StatusDecision, 'reason' | 'isNew'> | undefined;
  /** Why the object cannot be given this answer. It follows the object's name in a message. */
  refusalOf(object: T, answer: Answer['answer']): string | undefined;
  /** The fields of status that hold a decision. */
  fieldsFor(object: T, decision: Answer): JsonObject;
}

export interface WholeObjectRules<T extends WithStatus>
  extends ApprovalRules<T>, Pick<WholeObject<T>, 'answerIn' | 'refusalOf'> {
  /** The request for the current spec, whether or not the object waits. */
  requestOf(object: T): ApprovalRequest;
  diffOf(object: T): string;
  statusAfter(object: T, asked: Question, decision: Answer): T['status'] | undefined;
}

export function wholeObjectRules<T extends WithStatus>(kind: WholeObject<T>): WholeObjectRules<T> {
  function requestOf(object: T): ApprovalRequest {
    const { summary, clusters } = kind.describe(object);
    return { topic: 'Request', change: changeOf(object), summary, clusters };
  }

  function diffOf(object: T): string {
    const { before, after } = kind.describe(object);
    return boundedDiff([{ what: 'The cluster', before, after }]);
  }

  return {
    requestOf,
    diffOf,
    answerIn: (object) => kind.answerIn(object),
    refusalOf: (object, answer) => kind.refusalOf(object, answer),
    mayAsk: () => true,
    requestsOf: (object) => (kind.isWaiting(object) ? [requestOf(object)] : []),
    fetchDiff: (object) => Promise.resolve(diffOf(object)),

    statusAfter(object, { topic, change }, decision) {
      if (topic !== 'Request' || change !== changeOf(object)) return undefined;
      if (kind.answerIn(object) === decision.answer) return object.status;
      if (kind.refusalOf(object, decision.answer)) return undefined;
      return { ...object.status, ...kind.fieldsFor(object, decision) };
    },

    decisionsIn(object) {
      const answer = kind.answerIn(object);
      const origin = answer && kind.originOf(object, answer);
      return origin ? [{ answer, ...origin, request: requestOf(object) }] : [];
    },
  };
}

const changeOf = ({ metadata }: KubeObject): string =>
  `generation ${required(metadata.generation, `the generation of ${metadata.name}`)}`;
