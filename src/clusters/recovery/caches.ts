// An etcd older than 3.5.10 cannot raise its revision in a restore. A program that has watched the old
// cluster then waits for revisions that it has already seen, and misses every change until it is restarted.
import { managedBySlipway } from '../../api/names.ts';
import type { Machine } from '../../api/provisioned-cluster.ts';
import type { Node, Pod } from '../../kube/builtin.ts';
import type { ObjectKey } from '../../kube/objects.ts';

/** systemd starts the kubelet again. Only the shell's own commands are used, since a machine may lack others. */
const STOP_KUBELET =
  'for p in /proc/[0-9]*; do if read -r name <"$p/comm" && [ "$name" = kubelet ]; then kill "${p#/proc/}"; fi; done 2>/dev/null';

/** With these the machine's own shell runs in any image. */
const HOST_FOLDERS = ['bin', 'lib', 'lib64', 'usr'];

export const restarterKeyOf = ({ name }: Machine): Required<ObjectKey> => ({
  namespace: 'kube-system',
  name: `slipway-restart-${name}`,
});

/** Every machine has the pause image, so nothing needs to be pulled. A Node lists only its largest images. */
export const pauseImageOf = (nodes: readonly Node[]): string | undefined =>
  nodes
    .flatMap(({ status }) => status?.images ?? [])
    .flatMap(({ names }) => names ?? [])
    .find((name) => /\/pause:/.test(name));

/** The Pod that restarts a worker's kubelet. */
export const restarterOf = (worker: Machine, image: string): Pod => ({
  metadata: { ...restarterKeyOf(worker), labels: managedBySlipway },
  spec: {
    nodeName: worker.nodeName,
    restartPolicy: 'Never',
    priorityClassName: 'system-node-critical',
    hostPID: true,
    // The network plugin may be among the programs that need a restart.
    hostNetwork: true,
    automountServiceAccountToken: false,
    tolerations: [{ operator: 'Exists' }],
    containers: [
      {
        name: 'restart',
        image,
        command: ['/bin/sh', '-c', STOP_KUBELET],
        securityContext: { privileged: true, runAsUser: 0 },
        volumeMounts: HOST_FOLDERS.map((name) => ({ name, mountPath: `/${name}`, readOnly: true })),
      },
    ],
    volumes: HOST_FOLDERS.map((name) => ({ name, hostPath: { path: `/${name}` } })),
  },
});

/** The kinds whose controllers make a new Pod for one that is deleted, without counting a failure. */
const RESTARTING_OWNERS = ['DaemonSet', 'ReplicaSet', 'StatefulSet', 'ReplicationController'];

/** Whether the Pod may watch the API, and comes back if it is deleted. The default ServiceAccount usually has no rights. */
export function shouldRestart({ metadata, spec }: Pod): boolean {
  const isRecreated = metadata.ownerReferences?.some(
    ({ kind, controller }) => controller && RESTARTING_OWNERS.includes(kind),
  );
  const hasToken = spec?.volumes?.some(({ projected }) =>
    projected?.sources?.some(({ serviceAccountToken }) => serviceAccountToken),
  );
  return Boolean(isRecreated && hasToken) && spec?.serviceAccountName !== 'default';
}
