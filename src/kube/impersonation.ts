/** Whom the API server should take a request to come from, in place of the caller. */
export interface Impersonation {
  user: string;
  groups?: readonly string[];
  uid?: string;
  extra?: Readonly<Record<string, readonly string[]>>;
}

/** A list is sent as one header for each value, because the API server does not split at commas. */
export function impersonationHeaders(
  identity: Impersonation | undefined,
): Record<string, string[]> {
  if (!identity) return {};
  const { user, groups = [], uid, extra = {} } = identity;
  // The API server would ignore an empty name, and act with the caller's own rights.
  if (user.trim() === '') throw new Error('cannot impersonate a user who has no name');
  const headers: [string, readonly string[]][] = [
    ['impersonate-user', [user]],
    ['impersonate-group', groups],
    ['impersonate-uid', uid ? [uid] : []],
    ...Object.entries(extra).map(([key, values]): [string, readonly string[]] => [
      `impersonate-extra-${escapeKey(key)}`,
      values,
    ]),
  ];
  return Object.fromEntries(
    headers
      .filter(([, values]) => values.length > 0)
      .map(([name, values]) => [name, values.map(toUtf8Bytes)]),
  );
}

/** Keys such as `example.com/team` hold characters that a header's name cannot. */
const escapeKey = (key: string): string =>
  encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');

/** undici writes one byte for each character, and the API server reads UTF-8. */
const toUtf8Bytes = (value: string): string => Buffer.from(value).toString('latin1');
