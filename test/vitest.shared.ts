// The settings that all suites share.

export const sharedSettings = {
  isolate: false,
  // Node runs the sources as they are, and faster than through Vite.
  experimental: { viteModuleRunner: false, nodeLoader: false },
  // Only a guard against hangs. Unit tests need it too: beside a sandbox they run several times slower.
  testTimeout: 420_000,
  hookTimeout: 420_000,
  // No test may find the developer's AWS account.
  env: {
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_CONFIG_FILE: '/dev/null',
    AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  },
};
