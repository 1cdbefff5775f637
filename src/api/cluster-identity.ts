import { z } from 'zod';
import type { KubeObject } from '../kube/objects.ts';
import { annotations } from './names.ts';
import * as fields from './fields.ts';

export const clusterIdentity = z.strictObject({
  uid: z
    .string()
    .optional()
    .describe('The UID of its `kube-system` namespace, if the credentials may read that.'),
  endpoint: z.string().describe('A digest of its address and CA, which stands in for the UID.'),
  specId: z.string().optional().describe('The `spec.id` under which it was last seen.'),
  since: fields.time.describe('Since when this name has stood for it.'),
  incarnation: z
    .int()
    .optional()
    .describe('How many times this name has come to stand for another cluster.'),
});

export type ClusterIdentity = z.output<typeof clusterIdentity>;

type Identified = KubeObject & { status?: { identity?: ClusterIdentity } };

/** From status, or else from the annotation that outlasts a restore. */
export const identityOf = ({ metadata, status }: Identified): ClusterIdentity | undefined =>
  status?.identity ??
  parseIdentityNote(metadata.name, metadata.annotations?.[annotations.identity]);

/** An identity as text. The name in it keeps it from passing to a copy of the manifest. */
export const identityNote = (
  name: string,
  { uid, endpoint, specId, since, incarnation }: ClusterIdentity,
): string => JSON.stringify({ name, identity: { uid, endpoint, specId, since, incarnation } });

const note = z.object({ name: z.string(), identity: clusterIdentity });

export function parseIdentityNote(name: string, text?: string): ClusterIdentity | undefined {
  if (!text) return undefined;
  try {
    const noted = note.parse(JSON.parse(text));
    return noted.name === name ? noted.identity : undefined;
  } catch {
    // Anyone who may edit the Cluster can garble it. The next probe then learns the identity anew.
    return undefined;
  }
}
