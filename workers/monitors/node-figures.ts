// What a Cluster's status says about the member's nodes.
import { isDeepStrictEqual } from 'node:util';
import { isReady, nodes, type Node } from '../../src/kube/builtin.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { ignoring } from '../../src/kube/errors.ts';
import { listWatch, type Informer, type ListWatchOptions } from '../../src/kube/list-watch.ts';
import { sumResources } from '../../src/kube/quantity.ts';
import type { ClusterStatus } from './probe.ts';

export type NodeFigures = Pick<
  ClusterStatus,
  'readyNodeCount' | 'unhealthNodeCount' | 'capacity' | 'allocatable'
>;

interface NodeSummary {
  isReady: boolean;
  capacity: Record<string, string>;
  allocatable: Record<string, string>;
  kubeletVersion?: string;
}

const summaryOf = (node: Node): NodeSummary => ({
  isReady: isReady(node),
  capacity: node.status?.capacity ?? {},
  allocatable: node.status?.allocatable ?? {},
  kubeletVersion: node.status?.nodeInfo?.kubeletVersion,
});

const figuresOf = (summaries: readonly NodeSummary[]): NodeFigures => ({
  readyNodeCount: summaries.filter((node) => node.isReady).length,
  unhealthNodeCount: summaries.filter((node) => !node.isReady).length,
  capacity: sumResources(summaries.map((node) => node.capacity)),
  allocatable: sumResources(summaries.map((node) => node.allocatable)),
});

const UNKNOWN: NodeFigures = {
  readyNodeCount: undefined,
  unhealthNodeCount: undefined,
  capacity: undefined,
  allocatable: undefined,
};

/** There are no figures if the credentials may not list nodes. */
export async function fetchNodeFigures(member: KubeClient): Promise<NodeFigures> {
  const summaries: NodeSummary[] = [];
  try {
    for await (const { items } of member.pages(nodes)) {
      for (const node of items) summaries.push(summaryOf(node));
    }
  } catch (error) {
    ignoring(403)(error);
    return UNKNOWN;
  }
  return figuresOf(summaries);
}

type WatchedNode = Node & { summary?: NodeSummary };

/** A Node is some 10 KB, most of it a list of images. */
function trimNode(node: Node): WatchedNode {
  const { name, uid, resourceVersion } = node.metadata;
  return { metadata: { name, uid, resourceVersion }, summary: summaryOf(node) };
}

/** Keeps the figures of one member's nodes current, without listing them again. */
export class NodeWatch {
  readonly #informer: Informer<WatchedNode>;
  #figures?: NodeFigures;

  /** `onChange` is called when a node comes or goes, or changes its readiness, size or version. */
  constructor(
    member: KubeClient,
    options: Pick<ListWatchOptions<Node>, 'signal' | 'onError'>,
    onChange: () => void,
  ) {
    this.#informer = listWatch<WatchedNode>(member, nodes, {
      ...options,
      trim: trimNode,
      onChange: (before, after) => {
        if (isDeepStrictEqual(before?.summary, after?.summary)) return;
        const wasRead = this.#figures !== undefined;
        this.#figures = undefined;
        if (wasRead) onChange();
      },
    });
  }

  /** Undefined while the watch is broken. */
  get figures(): NodeFigures | undefined {
    if (!this.#informer.isCurrent()) return undefined;
    this.#figures ??= figuresOf(
      [...this.#informer.objects.values()].flatMap(({ summary }) => summary ?? []),
    );
    return this.#figures;
  }
}
