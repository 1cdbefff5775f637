// Why a workload's Pods do not run, in words that are safe to put in a status.
import { asRecord, asText } from '../../common/json.ts';
import { truncate } from '../../common/text.ts';
import { fromBase64, isReady, type Event, type Pod } from '../../kube/builtin.ts';
import { newestFirst, type KubeObject, type Manifest } from '../../kube/objects.ts';
import { isSecret } from '../content/render.ts';

export interface PodProblem {
  pod: Pod;
  /** It follows the Pod's name, as in "Pod web-1 is in ImagePullBackOff". */
  what: string;
  /** What the kubelet or the scheduler adds. It is shown if the Pod has no Event. */
  detail?: string;
  /** The Pod shows no more than that it is not ready yet. */
  isVague?: boolean;
}

const STARTING_REASONS = ['ContainerCreating', 'PodInitializing'];
/** After their first colon, these Events may quote the output of a command in the container. */
const COMMAND_REASONS = ['Unhealthy', 'ProbeWarning', 'FailedPostStartHook', 'FailedPreStopHook'];
const MAX_QUOTE_LENGTH = 240;
/** A text is searched once for each secret value, so a longer one is not quoted at all. */
const MAX_SEARCHED_LENGTH = 16_384;
/** A shorter value would match ordinary words and numbers. */
const MIN_SECRET_LENGTH = 4;

/** A Deployment owns its Pods through ReplicaSets, whose names begin with its own. */
export const isPodOf = ({ metadata }: KubeObject, pod: Pod): boolean =>
  (pod.metadata.ownerReferences ?? []).some(
    ({ uid, kind, name }) =>
      uid === metadata.uid || (kind === 'ReplicaSet' && name.startsWith(`${metadata.name}-`)),
  );

/** The problem of the newest Pod that names one, or else of the newest that is not ready. */
export function mostTellingProblemOf(pods: readonly Pod[]): PodProblem | undefined {
  const problems = pods.toSorted(newestFirst).flatMap((pod) => problemOf(pod) ?? []);
  return problems.find(({ isVague }) => !isVague) ?? problems[0];
}

/** A container's termination message is never quoted, because it may be the end of its log. */
function problemOf(pod: Pod): PodProblem | undefined {
  const { phase, reason, conditions = [] } = pod.status ?? {};
  if (pod.metadata.deletionTimestamp || phase === 'Succeeded' || isReady(pod)) return undefined;
  const { initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  for (const { name, state, lastState } of [...initContainerStatuses, ...containerStatuses]) {
    const { waiting, terminated } = state ?? {};
    if (waiting?.reason && !STARTING_REASONS.includes(waiting.reason)) {
      const ended = lastState?.terminated;
      const after = ended ? `, after container ${name} ended with ${describeEnd(ended)}` : '';
      return { pod, what: `is in ${waiting.reason}${after}`, detail: waiting.message };
    }
    if (terminated?.exitCode) {
      return { pod, what: `had container ${name} end with ${describeEnd(terminated)}` };
    }
  }
  const unscheduled = conditions.find(
    ({ type, status }) => type === 'PodScheduled' && status === 'False',
  );
  if (unscheduled) {
    return {
      pod,
      what: `is ${unscheduled.reason ?? 'not scheduled'}`,
      detail: unscheduled.message,
    };
  }
  if (phase === 'Failed') return { pod, what: `has failed with ${reason ?? 'no reason given'}` };
  return { pod, what: phase === 'Running' ? 'is not ready' : 'has not started', isVague: true };
}

const describeEnd = ({ reason, exitCode }: { reason?: string; exitCode: number }): string =>
  `exit code ${exitCode}${reason ? ` (${reason})` : ''}`;

/** The latest warning, or the latest Event if there is no warning. */
export function lastEventIn(events: readonly Event[]): Event | undefined {
  const timeOf = ({ series, lastTimestamp, eventTime, metadata }: Event): number =>
    Date.parse(
      series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? '',
    ) || 0;
  const inOrder = events.toSorted((a, b) => timeOf(a) - timeOf(b));
  return inOrder.findLast(({ type }) => type === 'Warning') ?? inOrder.at(-1);
}

export function describeEvent({ reason = 'Event', message = '' }: Event): string {
  const mayQuoteOutput = COMMAND_REASONS.includes(reason) && !isNetworkProbeFailure(message);
  return `${reason}: ${mayQuoteOutput ? message.split(':', 1).join() : message}`;
}

const isNetworkProbeFailure = (message: string): boolean =>
  /^\w+ probe failed: (HTTP probe failed with statuscode: \d+|dial tcp [^\n]*|Get "[^\n]*)$/.test(
    message,
  );

/** A member's text on one short line, without any value of the Secrets among `delivered`. */
export function quote(text: string, delivered: readonly Manifest[]): string {
  if (text.length > MAX_SEARCHED_LENGTH) return 'a message that is too long to quote';
  const masked = delivered
    .filter(isSecret)
    .flatMap(({ data, stringData }) => [
      ...Object.values(asRecord(data)).map((value) => fromBase64(asText(value))),
      ...Object.values(asRecord(stringData)).map(asText),
    ])
    .map((value) => value.trim())
    .filter((value) => value.length >= MIN_SECRET_LENGTH)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, '***'), text);
  // It is cut only now, because a value that was cut in two would not have been recognised.
  return truncate(masked.replaceAll(/[\s\p{Cc}]+/gu, ' ').trim(), MAX_QUOTE_LENGTH);
}
