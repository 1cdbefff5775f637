// The names of the Temporal server that the chart runs if it is given no other. They are also in
// deploy/chart/templates/temporal.yaml.
import type { KubeObject } from '../kube/objects.ts';
import { SYSTEM_NAMESPACE } from '../api/names.ts';

/** The chart makes this Secret, and the proxy puts the certificates into it. A client's keys are named after the variables that it reads. */
export const TEMPORAL_SECRET = { namespace: SYSTEM_NAMESPACE, name: 'slipway-temporal' };
export const TEMPORAL_POD = { namespace: SYSTEM_NAMESPACE, name: 'slipway-temporal-0' };
export const TEMPORAL_HOST = `slipway-temporal.${SYSTEM_NAMESPACE}.svc`;

/** The server listens only on its Pod's loopback. */
export const TEMPORAL_SERVER = { host: '127.0.0.1', port: 7233 };
export const TEMPORAL_PROXY_PORT = 7443;

/** A person may have given the same name to the Secret for a server of their own. */
export const isOfBundledTemporal = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.['app.kubernetes.io/component'] === 'temporal';
