// A jest reporter that prints how long each end-to-end suite took, and records it after a whole run that passed.
const { writeFileSync } = require('node:fs');
const { basename, join } = require('node:path');

const FILE = join(__dirname, '../test/e2e/suite-times.json');

module.exports = class SuiteTimes {
  constructor({ testPathPatterns, testNamePattern }) {
    this.isFiltered = testPathPatterns.isSet() || Boolean(testNamePattern);
  }

  onRunComplete(_, { testResults, numFailedTestSuites, numPendingTests }) {
    const times = testResults
      .map(({ testFilePath, perfStats }) => [basename(testFilePath), Math.round(perfStats.runtime / 1000)])
      .sort(([, left], [, right]) => right - left);
    if (times.length < 2) return;
    const total = ['in all', times.reduce((sum, [, seconds]) => sum + seconds, 0)];
    for (const [name, seconds] of [...times, total]) console.error(`${String(seconds).padStart(5)} s  ${name}`);

    const isWhole = !this.isFiltered && times.every(([name]) => name.endsWith('.test.ts'));
    if (isWhole && numFailedTestSuites + numPendingTests === 0)
      writeFileSync(FILE, `${JSON.stringify(Object.fromEntries(times.sort()), null, 2)}\n`);
  }
};
