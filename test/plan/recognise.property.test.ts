import fc from 'fast-check';
import { Unknown } from '../../lib/cluster/snapshot/cluster';
import { kindOf } from '../../lib/kubernetes/objects/identity';
import { imageNameOf, isSameImage } from '../../lib/kubernetes/objects/same-image';
import { softwareOf } from '../../lib/plan/recognise';
import { recognise } from '../../lib/plan/recognise/decide';
import { installation, MIRRORS, ROLES } from '../support/installations';

const PRODUCTS = [
  ...['acme/widgets', 'acme/widgets-exporter-ui', 'acme/gadgets', 'acme/controller', 'globex/controller'],
  ...['globex/operator', 'initech/operator', 'library/postgres', 'widgets-operator/widgets-operator', 'acme/node'],
];
const product = fc.constantFrom(...PRODUCTS);
const mirror = fc.constantFrom(...MIRRORS);
const roles = fc.subarray([...ROLES]);
const policy = fc.constantFrom('block', 'reuse', 'install');
const sidecars = fc.shuffledSubarray(['busybox:1', 'quay.io/brancz/kube-rbac-proxy:v1', 'istio/proxyv2:1']);

function decide(ours: any[], live: any[], how: any, { isInstalled = false, unread = [] as string[] } = {}) {
  const list = (kind: string) => {
    if (unread.includes(kind)) throw new Unknown(kind);
    return live.filter((one) => kindOf(one) === kind);
  };
  return recognise(softwareOf('addon', ours), how, isInstalled, { list, isOurs: () => false, isListed: () => false });
}

test('two images are the same exactly if they are of one product, whatever the mirrors', () =>
  fc.assert(
    fc.property(product, product, mirror, (left, right, moved) => {
      const [ours, theirs] = [imageNameOf(`quay.io/${left}:v2`), imageNameOf(moved(right))];
      expect([isSameImage(ours, theirs), isSameImage(theirs, ours)]).toEqual([left === right, left === right]);
    }),
    { numRuns: 1000 },
  ));

test('the decision follows the table, under any name, mirror, sidecars and order', () =>
  fc.assert(
    fc.property(
      fc.record({ image: product, roles, sidecars }),
      fc.record({ isSame: fc.boolean(), other: product, mirror, roles, sidecars, isReversed: fc.boolean() }),
      policy,
      (ours, theirs, how) => {
        const image = theirs.isSame ? ours.image : theirs.other;
        const live = installation('theirs', { ...theirs, image: theirs.mirror(image) });
        const declared = installation('ours', { ...ours, image: `quay.io/${ours.image}:v2` });
        const shared = ours.roles.filter((role) => theirs.roles.includes(role));
        const isOtherClass = ours.roles.includes('class') && !shared.includes('class');
        const ifClash = shared.length > 0 && !isOtherClass ? { block: 'block', install: 'warn' }[how] : undefined;
        const expected = image === ours.image ? (how === 'reuse' ? 'reuse' : ifClash) : undefined;
        expect(decide(declared, theirs.isReversed ? live.toReversed() : live, how)?.action).toBe(expected);
      },
    ),
    { numRuns: 1000 },
  ));

test('what is unread gives the same decision or none, and stops nothing that was told to install', () =>
  fc.assert(
    fc.property(roles, roles, product, policy, fc.nat(), (ourRoles, theirRoles, image, how, pick) => {
      const declared = installation('ours', { image: 'acme/widgets', roles: ourRoles });
      const live = installation('theirs', { image, roles: theirRoles });
      const unread = [kindOf(live[pick % live.length])];
      let action;
      try {
        action = decide(declared, live, how, { unread })?.action;
      } catch (cause) {
        expect([Unknown.is(cause), how]).toEqual([true, expect.not.stringMatching('install')]);
        return;
      }
      expect(how === 'install' ? [undefined, 'warn'] : [decide(declared, live, how)?.action]).toContain(action);
    }),
    { numRuns: 500 },
  ));

test('the very same objects never clash, and what is installed is never reused', () =>
  fc.assert(
    fc.property(product, roles, policy, (image, taken, how) => {
      const [ours, theirs] = ['ours', 'theirs'].map((name) => installation(name, { image, roles: taken }));
      expect(decide(ours, [...ours, ...theirs], 'block')).toBeUndefined();
      expect(decide(ours, theirs, how, { isInstalled: true })?.action).not.toBe('reuse');
    }),
  ));
