import fc from 'fast-check';
import { cleanUp } from './scratch';

// Seeded, so that a failure comes back on every machine. SEED=n tries other cases.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

// A download that a test forgot to serve itself fails here, on loopback.
const [DEAD_END, LOOPBACK] = ['http://127.0.0.1:9', '127.0.0.1,localhost'];
Object.assign(process.env, { https_proxy: DEAD_END, HTTPS_PROXY: DEAD_END, no_proxy: LOOPBACK, NO_PROXY: LOOPBACK });

afterAll(cleanUp);
