import { approvals, openApprovals, type Approval } from '../../api/approval.ts';
import { formatList } from '../../common/text.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import type { Resource } from '../../kube/objects.ts';
import { byTimeOfDecision, stateOfApproval } from '../../runtime/approvals/objects.ts';
import { openHub, type HubOptions } from '../hub/connection.ts';
import { formatTime, joinPresent, table, type Row } from '../terminal/output.ts';
import { show, type ShowOptions, type View } from '../terminal/show.ts';

type ListOptions = HubOptions & ShowOptions & { all?: boolean; allNamespaces?: boolean };

export function list(options: ListOptions): Promise<void> {
  const { hub, namespace } = openHub(options);
  const resource = options.all ? approvals : openApprovals;
  const given = options.allNamespaces ? undefined : options.namespace;
  return show(
    async () => approvalsView(await fetchVisible(hub, resource, given, namespace), options),
    options,
  );
}

/** Someone who may not list every namespace gets the one of their context. */
async function fetchVisible(
  hub: KubeClient,
  resource: Resource<Approval>,
  namespace: string | undefined,
  fallback: string,
): Promise<Approval[]> {
  try {
    return await hub.list(resource, { namespace });
  } catch (error) {
    if (namespace || !hasCode(error, 403)) throw error;
    return hub.list(resource, { namespace: fallback }).catch((again: unknown) => {
      throw hasCode(again, 403)
        ? new Error(`${again.message}; give your team's namespace with -n`)
        : again;
    });
  }
}

export function approvalsView(found: readonly Approval[], { all }: { all?: boolean }): View {
  const entries = found.toSorted(byTimeOfDecision).map(entryOf);
  const waiting = entries.filter(({ state }) => state === 'Waiting');
  const upcoming = all ? entries.filter(({ state }) => state === 'Upcoming') : [];
  const decided = all ? entries.filter(({ decision }) => decision) : [];
  const section = (title: string, header: Row, rows: Row[]): string =>
    rows.length > 0 ? `${title}\n${table([header, ...rows], '  ')}` : '';
  return {
    data: { approvals: [...waiting, ...upcoming, ...decided] },
    text: joinPresent(
      [
        section('Waiting', REQUEST_HEADER, waiting.map(requestRow)) ||
          'Nothing waits for an approver',
        section('Will wait later', REQUEST_HEADER, upcoming.map(requestRow)),
        section('Decided', DECISION_HEADER, decided.map(decisionRow)),
      ],
      '\n\n',
    ),
  };
}

/** The output of `-o json`. Scripts rely on its field names. */
function entryOf(approval: Approval) {
  const { name, namespace, creationTimestamp: askedAt } = approval.metadata;
  const { change: _change, ...spec } = approval.spec;
  return {
    name,
    namespace,
    state: spec.decision?.answer ?? stateOfApproval(approval),
    askedAt,
    ...spec,
  };
}

type Entry = ReturnType<typeof entryOf>;

const subjectOf = ({ subject }: Entry): string => `${subject.kind.toLowerCase()}/${subject.name}`;

const REQUEST_HEADER = ['NAMESPACE', 'SUBJECT', 'ASKS TO', 'CLUSTERS', 'SINCE', 'APPROVAL'];

const requestRow = (entry: Entry): Row => [
  entry.namespace,
  subjectOf(entry),
  entry.summary,
  formatList(entry.clusters, 3) || undefined,
  entry.askedAt && formatTime(entry.askedAt),
  entry.name,
];

const DECISION_HEADER = ['NAMESPACE', 'SUBJECT', 'ASKED TO', 'DECISION', 'BY', 'WHEN', 'REASON'];

function decisionRow(entry: Entry): Row {
  const { by, reason, at, recordedAt = at, tookEffect } = entry.decision ?? {};
  return [
    entry.namespace,
    subjectOf(entry),
    entry.summary,
    tookEffect === false ? `${entry.state}, too late` : entry.state,
    by,
    recordedAt && formatTime(recordedAt),
    reason,
  ];
}
