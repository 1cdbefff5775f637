import dns from 'node:dns';
import { onTestFinished, vi } from 'vitest';

export function setProxyVariables(variables: Record<string, string> = {}) {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']) {
    for (const spelling of [name, name.toLowerCase()]) vi.stubEnv(spelling, variables[name] ?? '');
  }
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** For the rest of the test, `server.test` is loopback under a name that does not say so, and no other name exists. */
export function useFakeResolver() {
  setProxyVariables();
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((hostname, { all }, done) => {
    if (!['server.test', '127.0.0.1'].includes(hostname)) {
      return done(Object.assign(new Error('no such name'), { code: 'ENOTFOUND', hostname }));
    }
    return all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4);
  });
  onTestFinished(() => lookup.mockRestore());
}

export const byName = (url: string) => url.replace('127.0.0.1', 'server.test');
