// Without timings from an earlier run, jest starts with the largest files, and a slow suite may start last and run alone.
const SLOWEST = [
  'e2e/corpus',
  'survival-cdktf',
  'e2e/model',
  'network-addons',
  'package',
  'second-day',
  'survival-terraform',
  'order',
  'versions',
  's2-eck',
  's1-k3s',
  'crd-safety',
  'awkward',
  's1-leftovers',
  'helm',
  'repository-root',
  's3-longhorn',
  'adopt-terraform',
  'portable',
  'gateway',
  'import',
  'node-setup',
  's4-eks',
  'deletion',
  'canary',
  's1-empty',
  'released',
  'gitops',
  'apply',
  'lock',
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
