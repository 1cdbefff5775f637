import type { LookupFunction } from 'node:net';
import type { Impersonation } from './impersonation.ts';

/** PEM texts and a bearer token. */
export interface Credentials {
  cert?: string;
  key?: string;
  token?: string;
  /**
   * Is asked when the server refuses a request. If these credentials have been rotated, it returns
   * their successor, so that work which is under way outlives the rotation.
   */
  fetchReplacement?: () => Promise<Credentials | undefined>;
}

export interface Endpoint {
  server: string;
  /** PEM. Without it the system's authorities are trusted. */
  ca?: string;
  serverName?: string;
  proxyURL?: string;
  /** Resolves the name that a socket is about to connect to: the proxy's if there is one, or else the server's. */
  lookup?: LookupFunction;
  insecureSkipVerify?: boolean;
  impersonate?: Impersonation;
  /** Wraps each request that has one answer, in order to count it. */
  measure?: (method: string, call: () => Promise<string>) => Promise<string>;
  /** Runs once a connection is open and before it carries a request. If it fails, so does the request. */
  checkConnection?: () => Promise<void>;
  /** A function is asked on every request, so that tokens and certificates can rotate. */
  credentials: Credentials | (() => Promise<Credentials>);
}
