import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/package/*.test.ts'], reporters: 'verbose', testTimeout: 900_000 },
});
