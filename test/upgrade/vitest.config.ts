import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/upgrade/*.test.ts'],
    globalSetup: 'test/upgrade/global-setup.ts',
    reporters: 'verbose',
    isolate: false,
    experimental: { viteModuleRunner: false, nodeLoader: false },
    env: {
      AWS_EC2_METADATA_DISABLED: 'true',
      AWS_CONFIG_FILE: '/dev/null',
      AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
    },
    // Each test needs the fleet that those before it left.
    bail: 1,
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
