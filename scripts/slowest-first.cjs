// Without timings from an earlier run, jest starts with the largest files, and a slow suite may start last and run alone.
const SLOWEST = [
  'e2e/corpus',
  'survival-cdktf',
  'network-addons',
  'survival-terraform',
  'awkward',
  's2-eck',
  's1-k3s',
  'released',
  'order',
  'second-day',
  'versions',
  'package',
  's1-leftovers',
  'crd-safety',
  's3-longhorn',
  'portable',
  's4-eks',
  'node-setup',
  'helm',
  'repository-root',
  's1-empty',
];

function rankOf({ path }) {
  const index = SLOWEST.findIndex((name) => path.includes(name));
  return index < 0 ? SLOWEST.length : index;
}

module.exports = class {
  sort(tests) {
    return tests.toSorted((left, right) => rankOf(left) - rankOf(right));
  }

  cacheResults() {}
};
