import type { Manifest } from '../../../kube/objects.ts';

/** What a chart means for one cluster at one revision, besides its ordinary objects. */
export interface HelmRelease {
  name: string;
  namespace: string;
  /** Changes with the revision and with the cluster's rendered output. A rollback brings an earlier id back. */
  id: string;
  /** In the order of Helm's output. Each has a name and a namespace. Tests are among them only if they are asked for. */
  hooks: Manifest[];
  timeoutSeconds: number;
}

const HOOK_ANNOTATION = 'helm.sh/hook';

/** The events at which the object is a hook. Empty for an ordinary object. */
export const hookEventsOf = ({ metadata }: Pick<Manifest, 'metadata'>): string[] =>
  metadata.annotations?.[HOOK_ANNOTATION]?.split(',').map((event) =>
    event.trim().toLowerCase().replace('test-success', 'test'),
  ) ?? [];

export const isHook = (object: Pick<Manifest, 'metadata'>): boolean =>
  hookEventsOf(object).length > 0;

export const isTest = (object: Pick<Manifest, 'metadata'>): boolean => {
  const events = hookEventsOf(object);
  return events.length > 0 && events.every((event) => /^test(-failure)?$/.test(event));
};
