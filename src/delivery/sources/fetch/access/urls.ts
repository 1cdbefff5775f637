import ipaddr from 'ipaddr.js';
import { Stalled } from '../../../../common/failures.ts';
import { shownURL } from '../quoting.ts';

/** Normalises the host's case, the default port and the dots of a path, for oci:// too. */
export function normalURL(text: string, base?: URL): URL | undefined {
  if (!/^oci:\/\//i.test(text)) return URL.parse(text, base?.href) ?? undefined;
  const url = URL.parse(text.replace(/^oci/i, 'https'));
  return url ? new URL(url.href.replace(/^https/, 'oci')) : undefined;
}

/** `what` says where the text comes from. The text is not quoted, because it may hold a password. */
export function parseURL(text: string, what: string, base?: URL): URL {
  const url = normalURL(text, base);
  if (!url || !['http:', 'https:', 'oci:'].includes(url.protocol)) {
    throw new Stalled(
      'InvalidURL',
      `${what} is not an https://, http:// or oci:// URL; correct it`,
    );
  }
  if (url.username || url.password) {
    throw new Stalled(
      'InvalidURL',
      `${what}, ${shownURL(url)}, holds a user or a password; credentials belong in a Repository`,
    );
  }
  return url;
}

/** The URL of something in the folder `base`. The query stays. */
export function urlUnder(base: URL, path: string): URL {
  const url = new URL(base);
  url.pathname = `${base.pathname.replace(/\/+$/, '')}/${path}`;
  return url;
}

const decoded = (text: string): string =>
  text.replaceAll(/%([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));

export const segmentsOf = ({ pathname }: URL): string[] =>
  pathname.replace(/\/+$/, '').split('/').slice(1).map(decoded);

/** Some servers decode a path more than once, take "\" for "/", or ignore what follows a ";". */
const mayClimb = (segment: string): boolean =>
  /(^|[/\\])\.\.($|[/\\;?#\s\0])|%25/.test(decoded(decoded(segment)));

/** Whether `url` is `prefix` or lies under it, however its server reads the path. */
export function isUnder(url: URL, prefix: URL): boolean {
  if (url.protocol !== prefix.protocol || url.host !== prefix.host) return false;
  const [segments, wanted] = [segmentsOf(url), segmentsOf(prefix)];
  return (
    wanted.every((segment, index) => segments[index] === segment) &&
    !segments.slice(wanted.length).some(mayClimb)
  );
}

export function isLoopback({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[(.*)\]$/, '$1');
  return ipaddr.isValid(host) ? ipaddr.process(host).range() === 'loopback' : host === 'localhost';
}

/** Whoever is on the path of a plain request could read it, or change what a secure one has led to. */
export function checkNoDowngrade(from: URL, to: URL): void {
  if (from.protocol !== 'https:' || to.protocol !== 'http:') return;
  throw new Stalled(
    'InsecureURL',
    `${shownURL(from)} leads to ${shownURL(to)}, and Slipway never goes from HTTPS to plain HTTP; have the server name an https:// URL`,
  );
}
