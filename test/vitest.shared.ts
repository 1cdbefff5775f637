// The settings that all suites share.
import { defineConfig } from 'vitest/config';
import { recordSkip, skipReporter } from './support/skips.ts';

const SETTINGS = {
  isolate: false,
  // Node runs the sources as they are, and faster than through Vite.
  experimental: { viteModuleRunner: false, nodeLoader: false },
  // Only a guard against hangs. Unit tests need it too: beside a sandbox they run several times slower.
  testTimeout: 420_000,
  hookTimeout: 420_000,
  setupFiles: ['test/support/use-toolchain.ts'],
  // No test may find the developer's AWS account.
  env: {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  },
};

/** The settings of tests that need a sandbox. Without `clouds`, it has all of them. */
export const onSandbox = (sandboxOptions) => ({
  globalSetup: 'test/support/sandbox/global-setup.ts',
  provide: { sandboxOptions },
});

/** A suite of several projects, by name. */
export const defineProjects = (projects, settings) =>
  defineConfig({
    test: {
      reporters: ['default', skipReporter],
      projects: Object.entries(projects).map(([name, own]) => ({
        test: { ...SETTINGS, name, ...own },
      })),
      ...settings,
    },
  });

/** A suite of the long tests in test/`name`. Each test may need what those before it left, so the first failure ends the run. */
export const defineLongSuite = (name, settings) =>
  defineConfig({
    test: {
      ...SETTINGS,
      include: [`test/${name}/*.test.ts`],
      reporters: ['verbose', skipReporter],
      fileParallelism: false,
      bail: 1,
      testTimeout: 600_000,
      hookTimeout: 600_000,
      ...settings,
    },
  });

/** In place of a suite that this machine cannot run. */
export function skipSuite(what, why) {
  recordSkip(what, why);
  return defineConfig({ test: { include: [], passWithNoTests: true } });
}
