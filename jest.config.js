const shared = {
  transformIgnorePatterns: ['/node_modules/(?!@secretlint/)'],
  transform: {
    '\\.ts$|@secretlint/.*\\.js$': ['@swc/jest', { jsc: { target: 'es2022', parser: { syntax: 'typescript' } } }],
  },
  moduleNameMapper: {
    '^brownfield$': '<rootDir>/lib/index.ts',
    '^brownfield/package.json$': '<rootDir>/package.json',
    '^brownfield/(.*)$': '<rootDir>/lib/$1',
    '^#token-rules$': '<rootDir>/lib/secrets/text/token-rules.ts',
    // A dynamic import() names the compiled file.
    '^(\\.\\.?/.*)\\.js$': '$1',
  },
  modulePathIgnorePatterns: ['<rootDir>/build/'],
  setupFilesAfterEnv: ['<rootDir>/test/support/setup.ts'],
};

module.exports = {
  testTimeout: 120_000,
  // By default jest leaves one core idle, which is half of a CI machine.
  maxWorkers: '100%',
  reporters: ['default', '<rootDir>/scripts/skipped-tests.cjs'],
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['/test/e2e/'],
    },
    { ...shared, displayName: 'e2e', testMatch: ['<rootDir>/test/e2e/**/*.test.ts'] },
  ],
};
