import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/nodes/*.test.ts'],
    globalSetup: 'test/nodes/global-setup.ts',
    reporters: 'verbose',
    // One process and one file at a time: the nodes share a network, and few cores.
    fileParallelism: false,
    isolate: false,
    // Each test needs the cluster that those before it left.
    bail: 1,
    testTimeout: 600_000,
    hookTimeout: 240_000,
  },
});
