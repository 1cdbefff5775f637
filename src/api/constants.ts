// Values that both the schemas and workflow code need. They are kept apart from the schemas because
// workflow code cannot load zod.
import { API_PORT } from './names.ts';

/** The health of a delivered object, from best to worst. */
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

/**
 * The stage of the clusters that no other stage selects. The parentheses make it an invalid name
 * for a user's stage.
 */
export const LAST_STAGE = '(rest)';

/** The reason of a fetch that failed for a cause that may pass. */
export const SOURCE_UNAVAILABLE = 'SourceUnavailable';
