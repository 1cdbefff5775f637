// Who has a credential for a built cluster, and how someone asks for it or for a new one.
import { z } from 'zod';
import * as fields from './fields.ts';

export const CREDENTIAL_HOLDERS = ['owner', 'hub'] as const;
export type CredentialHolder = (typeof CREDENTIAL_HOLDERS)[number];

/** On a ProvisionedCluster: setting a new value replaces that holder's credential. */
export const rotationAnnotations = {
  owner: 'slipway.dev/rotate-owner',
  hub: 'slipway.dev/rotate-hub',
} as const satisfies Record<CredentialHolder, string>;

/**
 * An annotation of a ProvisionedCluster that starts with this asks for the owner's kubeconfig. Its value
 * is a public key, and Slipway replaces that with the kubeconfig, sealed to the key.
 */
export const KUBECONFIG_REQUEST_PREFIX = 'kubeconfig.slipway.dev/';

/** An X25519 key in base64url. */
export const PUBLIC_KEY_PATTERN = '^[A-Za-z0-9_-]{43}$';

/** The answers to this many requests fit into an object's annotations, with room to spare. */
export const MAX_KUBECONFIG_REQUESTS = 16;

const credential = z.strictObject({
  user: z.string().describe('The name by which the cluster knows the holder, as in its audit log.'),
  rotation: z
    .string()
    .optional()
    .describe('A digest of the last request for a rotation that Slipway has completed.'),
});

export const credentialsStatus = z.strictObject({
  owner: credential.optional().describe("The identity in the owner's kubeconfig."),
  hub: credential.optional().describe('The identity with which the hub probes and delivers.'),
  renewsAt: fields.time
    .optional()
    .describe('When Slipway next renews one of the two certificates.'),
  irrevocableUntil: fields.time
    .optional()
    .describe(
      'When the certificate that release 0.3.0 issued for this cluster expires. It cannot be revoked, so every copy of it works until then.',
    ),
  error: z
    .string()
    .optional()
    .describe('Why Slipway could not grant or revoke a credential at its last attempt.'),
});

export type CredentialsStatus = z.output<typeof credentialsStatus>;
