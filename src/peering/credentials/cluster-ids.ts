import { MAX_CLUSTER_ID_LENGTH } from '../../api/liqo-names.ts';

/** Users and groups to which installers and webhooks commonly give rights. */
const RESERVED =
  /^(admins?|administrators?|root|masters?|masterclient|client|default|minikube(-user)?|docker-for-desktop|cluster-?(admins?|user)|kubernetes(-.*admin)?|kubelet(-.+)?|kube-(admin|apiserver.*|controller-manager|proxy|scheduler)|front-proxy-client|aggregator)$/;

/** Completes the sentence "The cluster ID ...". A consumer's ID becomes a user and a group on the provider. */
export function whyInvalidClusterId(id: string): string | undefined {
  if (id.length > MAX_CLUSTER_ID_LENGTH) {
    return `is longer than ${MAX_CLUSTER_ID_LENGTH} characters`;
  }
  if (!/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(id)) {
    return 'must consist of lower-case letters, digits and "-"';
  }
  return RESERVED.test(id)
    ? 'is reserved, because a user of that name often has rights already'
    : undefined;
}
