// Who a consumer is on its provider.
import { hash } from 'node:crypto';
import { CONSUMERS_GROUP, MAX_CLUSTER_ID_LENGTH } from '../../api/liqo-names.ts';
import { digest } from '../../common/digest.ts';
import { shortened } from '../../common/text.ts';

/** A consumer's control plane, or one of its slices. */
export interface Holder {
  consumer: string;
  slice?: string;
}

/** A certificate's CN and O. */
export interface Login {
  user: string;
  group: string;
}

export const loginOf = ({ consumer, slice }: Holder): Login =>
  slice === undefined
    ? { user: consumer, group: CONSUMERS_GROUP }
    : { user: `${slice}-${hash('sha256', consumer).slice(0, 12)}`, group: consumer };

export function iamUserNameOf(holder: Holder, provider: string): string {
  const { user, group } = loginOf(holder);
  return `liqo-${hash('sha256', `${user}-${group}-${provider}`, 'base64').replaceAll(/[+/=]/g, '')}`;
}

/** Users and groups to which installers and webhooks commonly give rights. */
const RESERVED =
  /^(admins?|administrators?|root|masters?|masterclient|client|default|minikube(-user)?|docker-for-desktop|cluster-?(admins?|user)|kubernetes(-.*admin)?|kubelet(-.+)?|kube-(admin|apiserver.*|controller-manager|proxy|scheduler)|front-proxy-client|aggregator)$/;

/** Completes the sentence "the cluster ID ...". An ID is also a user and a group on the provider. */
export function idFault(id: string): string | undefined {
  if (id.length > MAX_CLUSTER_ID_LENGTH) {
    return `is longer than ${MAX_CLUSTER_ID_LENGTH} characters`;
  }
  if (!/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(id)) {
    return 'is not lower-case letters, digits and "-"';
  }
  return RESERVED.test(id)
    ? 'is reserved, since a user of that name often has rights already'
    : undefined;
}

export const defaultIdOf = (cluster: string): string =>
  idFault(cluster)
    ? `id-${shortened(cluster.replaceAll('.', '-'), 36)}-${digest(cluster).slice(0, 8)}`
    : cluster;

export function workloadNamespaceOf({ consumer, slice }: Required<Holder>): string {
  const readable = shortened(`${consumer}-${slice}`.replaceAll('.', '-'), 44);
  return `slice-${readable}-${digest([consumer, slice]).slice(0, 12)}`;
}
