// What a server or an archive says goes into status and onto terminals only through these.
import { truncate } from '../../../common/text.ts';

export const quoted = (text: string, length = 200): string =>
  `"${truncate(text, length).replaceAll(/\p{C}/gu, '?')}"`;

/** Leaves out the user, the password and the query, any of which may be a credential. */
export const shownURL = ({ protocol, host, pathname }: URL): string =>
  truncate(`${protocol}//${host}${pathname}`, 300);
