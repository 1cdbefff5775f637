import { randomInt } from 'node:crypto';
import { timestamp } from '../../../api/status.ts';
import { nodeSymptom } from '../../../clusters/maintenance/node-health.ts';
import { messageOf } from '../../../common/failures.ts';
import type { Logger } from '../../../common/log.ts';
import { events, isReady, nodes, pods, type Node, type Pod } from '../../../kube/builtin.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { ignoring } from '../../../kube/errors.ts';
import { listWatch } from '../../../kube/list-watch.ts';
import { tolerationOf } from '../../../kube/taints.ts';
import { MASTER_LABEL } from '../../clusters/nodes.ts';

const SWEEP_MS = 2000;

/** Stands in for the scheduler and the kubelets of one cluster. No container runs. */
export function simulateKubelets(cluster: KubeClient, log: Logger, signal: AbortSignal): void {
  const deletedNodes = new Set<string>();
  const nodeWatch = listWatch(cluster, nodes, {
    signal,
    onChange(before, after) {
      if (after) deletedNodes.delete(after.metadata.name);
      else if (before) deletedNodes.add(before.metadata.name);
    },
  });

  async function advance(pod: Pod): Promise<void> {
    const nodeName = pod.spec?.nodeName;
    const node = nodeName && nodeWatch.objects.get(nodeName);
    if (node && !isReady(node)) return;
    if (pod.metadata.deletionTimestamp || (nodeName && deletedNodes.has(nodeName))) {
      return cluster.delete(pods, pod.metadata, { gracePeriodSeconds: 0 });
    }
    if (!nodeName) return schedule(pod);
    if (!pod.status?.startTime) {
      await cluster.patch(pods, pod.metadata, { status: startedStatus(pod) }, 'status');
      const image = brokenImageIn(pod.spec);
      if (image) await reportFailedPull(pod, image);
    }
  }

  async function reportFailedPull({ metadata }: Pod, image: string): Promise<void> {
    const { name, namespace, uid } = metadata;
    await cluster.create(events, {
      metadata: { name: `pull.${uid}`, namespace },
      involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid },
      type: 'Warning',
      reason: 'Failed',
      message: `Failed to pull image "${image}": not found`,
      lastTimestamp: timestamp(new Date()),
    });
  }

  async function schedule({ metadata: { name, namespace }, spec }: Pod): Promise<void> {
    // The DaemonSet controller pins each of its pods to a node in this way.
    const pinned =
      spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
        ?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0];
    const workers = [...nodeWatch.objects.values()].filter(
      (node) =>
        node.metadata.labels?.[MASTER_LABEL] === undefined &&
        !nodeSymptom(node) &&
        !node.spec?.unschedulable &&
        fitsOn(node, spec),
    );
    const node = pinned ?? workers[randomInt(workers.length || 1)]?.metadata.name;
    if (!node) return;
    const body = { metadata: { name }, target: { kind: 'Node', name: node } };
    await cluster.send({
      method: 'POST',
      path: `/api/v1/namespaces/${namespace}/pods/${name}/binding`,
      body,
    });
  }

  const reconcile = (pod: Pod | undefined): void => {
    if (!pod) return;
    advance(pod)
      .catch(ignoring(404, 409))
      .catch((error: unknown) => log.warn({ error: messageOf(error) }, 'could not run a pod'));
  };
  const podWatch = listWatch(cluster, pods, {
    signal,
    onChange: (_before, after) => reconcile(after),
  });
  const sweep = setInterval(() => podWatch.objects.forEach((pod) => reconcile(pod)), SWEEP_MS);
  signal.addEventListener('abort', () => clearInterval(sweep));
}

/** Of all that a scheduler looks at, this has only `nodeSelector` and taints. */
const fitsOn = ({ metadata, spec: node }: Node, pod: Pod['spec']): boolean =>
  Object.entries(pod?.nodeSelector ?? {}).every(
    ([key, value]) => metadata.labels?.[key] === value,
  ) &&
  (node?.taints ?? []).every(
    (taint) => taint.effect === 'PreferNoSchedule' || tolerationOf(taint, pod?.tolerations),
  );

function startedStatus({ spec }: Pod): Pod['status'] {
  const now = timestamp(new Date());
  const containers = spec?.containers ?? [];
  const { phase, state } = outcomeOf(spec, now);
  const ready = phase === 'Running';
  return {
    phase,
    startTime: now,
    conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: now }],
    containerStatuses: containers.map(({ name, image = '' }) => ({
      name,
      image,
      imageID: '',
      restartCount: 0,
      ready,
      state,
    })),
  };
}

/** An image with the tag `broken` is never pulled. */
const brokenImageIn = (spec: Pod['spec']): string | undefined =>
  spec?.containers.find(({ image }) => image?.endsWith(':broken'))?.image;

/** The code in a command whose last line is `exit N`, and otherwise 0. */
function exitCodeOf(spec: Pod['spec']): number {
  const { command = [], args = [] } = spec?.containers[0] ?? {};
  const lastLine = [...command, ...args].at(-1)?.trimEnd().split('\n').at(-1) ?? '';
  return Number(/^exit (\d{1,3})$/.exec(lastLine.trim())?.[1] ?? 0);
}

/** A Job's pod ends at once, unless an image has the tag `endless`. */
function outcomeOf(spec: Pod['spec'], now: string) {
  if (brokenImageIn(spec)) {
    return { phase: 'Pending', state: { waiting: { reason: 'ImagePullBackOff' } } };
  }
  const isEndless = spec?.containers.some(({ image }) => image?.endsWith(':endless'));
  if (spec?.restartPolicy === 'Always' || isEndless) {
    return { phase: 'Running', state: { running: { startedAt: now } } };
  }
  const exitCode = exitCodeOf(spec);
  const terminated = { exitCode, startedAt: now, finishedAt: now };
  return { phase: exitCode === 0 ? 'Succeeded' : 'Failed', state: { terminated } };
}
