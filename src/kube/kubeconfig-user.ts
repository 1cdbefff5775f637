// The fields of a user in the operator's kubeconfig, and whom they impersonate.
import { z } from 'zod';
import type { Impersonation } from './impersonation.ts';
import { optionalText } from './kubeconfig-text.ts';

/** The command line's `--as`, `--as-group` and `--as-uid`. */
export interface ImpersonationFlags {
  as?: string;
  asGroup?: string[];
  asUid?: string;
}

const userSchema = z.object({
  as: optionalText,
  'as-uid': optionalText,
  'as-groups': z.array(z.string()).nullish(),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  token: optionalText,
  tokenFile: optionalText,
  'client-certificate': optionalText,
  'client-certificate-data': optionalText,
  'client-key': optionalText,
  'client-key-data': optionalText,
  exec: z.looseObject({}).nullish(),
  'auth-provider': z.looseObject({}).nullish(),
});

export type KubeconfigUser = z.output<typeof userSchema>;

/** Refuses a field that it cannot honour, because without it the user would have more rights than was meant. */
export function parseKubeconfigUser(fields: object, source: string): KubeconfigUser {
  const given = Object.entries(fields);
  // "kubectl config set" calls these fields act-as, act-as-groups and so on.
  const renamed = Object.fromEntries([
    ...given.map(([key, value]): [string, unknown] => [key.replace(/^act-as/, 'as'), value]),
    ...given.filter(([key, value]) => value && !key.startsWith('act-as')),
  ]) as Record<string, unknown>;
  const unknown = Object.keys(renamed).find(
    (key) => key.startsWith('as-') && !(key in userSchema.shape),
  );
  if (unknown) {
    throw new Error(
      `${source} has the unknown field ${JSON.stringify(unknown)}; to impersonate, use as, as-groups, as-uid and as-user-extra`,
    );
  }
  const parsed = userSchema.safeParse(renamed);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Error(`${source} has a malformed ${issue?.path.join('.')}: ${issue?.message}`);
}

/** As in kubectl, each flag replaces its own field of the kubeconfig, and leaves the others. */
export function impersonationOf(
  fields: KubeconfigUser,
  flags: ImpersonationFlags,
): Impersonation | undefined {
  const user = flags.as || fields.as;
  const groups = flags.asGroup ?? fields['as-groups'] ?? [];
  const uid = flags.asUid || fields['as-uid'];
  const extra = fields['as-user-extra'] ?? {};
  if (user) return { user, groups, uid, extra };
  if (groups.length === 0 && !uid && Object.keys(extra).length === 0) return undefined;
  throw new Error(
    'groups, a UID or extra fields cannot be impersonated without a user; pass --as, or set "as" in the kubeconfig',
  );
}
