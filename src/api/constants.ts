// The values that both the schemas and workflow code need. Workflows cannot load zod, so they are here.
import { API_PORT } from './names.ts';

/** From best to worst. */
export const HEALTHS = [
  'Healthy',
  'Suspended',
  'Progressing',
  'Unknown',
  'Missing',
  'Degraded',
] as const;

export const API_LISTENER = {
  name: 'api-server',
  port: API_PORT,
  protocol: 'TCP',
  backendPort: API_PORT,
} as const;

export const PLATFORMS = [
  'AWS',
  'Azure',
  'BareMetal',
  'GCP',
  'Libvirt',
  'OpenStack',
  'None',
  'VSphere',
  'oVirt',
  'IBMCloud',
  'KubeVirt',
  'EquinixMetal',
  'PowerVS',
  'AlibabaCloud',
  'Nutanix',
] as const;

export const MAX_RESOURCE_NAMES = 32;

/** Not a name that a user's stage can have. */
export const LAST_STAGE = '(rest)';
