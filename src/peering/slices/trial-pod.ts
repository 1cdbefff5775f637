import type { Pod } from '../../kube/builtin.ts';

/** Fits the smallest grant. Liqo can insist on requests, and on limits that equal them. */
const SIZE = { cpu: '1m', memory: '1Mi' };

/** A Pod for a dry run, so its image is never pulled. It meets the Pod Security level `restricted`. */
export const trialPodSpec = (nodeSelector: Record<string, string> | undefined): Pod['spec'] => ({
  nodeSelector,
  securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
  containers: [
    {
      name: 'pause',
      image: 'registry.k8s.io/pause:3.10',
      resources: { requests: SIZE, limits: SIZE },
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    },
  ],
});
