// The names under which a provider knows a consumer.
import { hash } from 'node:crypto';
import { CONSUMERS_GROUP } from '../../api/liqo-names.ts';
import { digest } from '../../common/digest.ts';
import { shortened } from '../../common/text.ts';
import { whyInvalidClusterId } from './cluster-ids.ts';

/** Whom a credential is for: a consumer's control plane, or one of its slices. */
export interface Principal {
  consumer: string;
  slice?: string;
}

export type SlicePrincipal = Required<Principal>;

/** The Kubernetes user and group of a principal. They are the CN and the O of its certificate. */
export interface Login {
  user: string;
  group: string;
}

export const loginOf = ({ consumer, slice }: Principal): Login =>
  slice === undefined
    ? { user: consumer, group: CONSUMERS_GROUP }
    : { user: `${slice}-${hash('sha256', consumer).slice(0, 12)}`, group: consumer };

export function iamUserNameOf(principal: Principal, provider: string): string {
  const { user, group } = loginOf(principal);
  return `liqo-${hash('sha256', `${user}-${group}-${provider}`, 'base64').replaceAll(/[+/=]/g, '')}`;
}

/** The name of the Cluster if that is a valid cluster ID, and otherwise an ID derived from the name. */
export const defaultClusterIdOf = (cluster: string): string =>
  whyInvalidClusterId(cluster)
    ? `id-${shortened(cluster.replaceAll('.', '-'), 36)}-${digest(cluster).slice(0, 8)}`
    : cluster;

export function workloadNamespaceOf({ consumer, slice }: SlicePrincipal): string {
  const readable = shortened(`${consumer}-${slice}`.replaceAll('.', '-'), 44);
  return `slice-${readable}-${digest([consumer, slice]).slice(0, 12)}`;
}
