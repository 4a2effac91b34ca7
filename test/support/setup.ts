import fc from 'fast-check';
import { DEAD_PROXY } from './network';
import { cleanUp } from './scratch';

// Seeded, so that a failure comes back on every machine. SEED=n tries other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

Object.assign(process.env, DEAD_PROXY);
// Tests that run in a pod must never reach the cluster around them.
delete process.env.KUBERNETES_SERVICE_HOST;

afterAll(cleanUp);
