// Stands in for Liqo's validating webhooks, on a cluster in memory.
import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../../../src/kube/errors.ts';
import { loginOf } from '../../../../src/peering/credentials/principals.ts';
import { isReplicated, PEER, POD_ORIGIN } from './installation.ts';

/** It enforces limits as Liqo's strictest setting, `Hard`, does. */
function whyShadowPodDenied(server, { metadata, spec }, user) {
  const namespace = server
    .all('namespaces')
    .find((each) => each.metadata.name === metadata.namespace);
  const consumer = metadata.labels?.[POD_ORIGIN];
  if (!consumer || consumer !== namespace.metadata.labels[PEER]) return 'wrong origin label';
  const slice = server
    .all('resourceslices')
    .find((each) => loginOf({ consumer, slice: each.metadata.name }).user === user);
  if (!slice?.status?.resources) return 'the user has no Quota';
  if (slice.metadata.annotations?.['liqo.io/cordon']) return 'the user is cordoned';
  const hasLimits = spec.pod.containers.every(
    ({ resources: { requests = {}, limits } = {} }) =>
      requests.cpu && requests.memory && isDeepStrictEqual(requests, limits),
  );
  return hasLimits ? undefined : 'requests and limits must be set, and equal';
}

function whySliceDenied(server, slice) {
  const { namespace, name } = slice.metadata;
  const isTaken = server
    .all('resourceslices')
    .map(({ metadata }) => metadata)
    .filter(({ labels }) => labels?.['liqo.io/replication'] === 'true')
    .some((other) => other.name === name && other.namespace !== namespace);
  return isTaken && !isReplicated(slice) ? 'the name is in use' : undefined;
}

export const admitAsLiqo = (server) => (object, user) => {
  const denial = { ShadowPod: whyShadowPodDenied, ResourceSlice: whySliceDenied }[object.kind]?.(
    server,
    object,
    user,
  );
  if (denial) throw new ApiError(403, { message: `admission webhook denied: ${denial}` });
};
