// A jest reporter that names the tests that did not run. With BROWNFIELD_NO_SKIPS, they fail the run.
const { relative } = require('node:path');

module.exports = class SkippedTests {
  constructor({ testNamePattern }) {
    this.isFiltered = Boolean(testNamePattern);
  }

  onRunComplete(_, { testResults }) {
    if (this.isFiltered) return;
    const skipped = testResults.flatMap(({ testFilePath, testResults: tests }) =>
      tests
        .filter(({ status }) => status !== 'passed' && status !== 'failed')
        .map(({ fullName }) => `SKIPPED ${relative('.', testFilePath)}: ${fullName}`),
    );
    for (const line of skipped) console.error(line);
    if (skipped.length === 0 || !process.env.BROWNFIELD_NO_SKIPS) return;
    this.error = new Error('The run fails, because BROWNFIELD_NO_SKIPS is set and tests were skipped.');
    console.error(this.error.message);
  }

  getLastError() {
    return this.error;
  }
};
