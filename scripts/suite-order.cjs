// A jest sequencer. The slowest suites start first, so that none runs alone at the end. A new one counts as slow.
const { basename } = require('node:path');
const times = require('../test/e2e/suite-times.json');

const secondsOf = ({ path }) => times[basename(path)] ?? Number.MAX_SAFE_INTEGER;

module.exports = class SuiteOrder {
  sort(suites) {
    return suites.toSorted((left, right) => secondsOf(right) - secondsOf(left));
  }

  cacheResults() {}
};
