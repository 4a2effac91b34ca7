import type { Usage } from '../cli/usage';
import { addonsUsage } from './addons/usage';
import { adoptUsage } from './adopt/usage';
import { applyUsage } from './apply/usage';
import { destroyUsage } from './destroy/usage';
import { doctorUsage } from './doctor/usage';
import { ejectUsage } from './eject/usage';
import { forgetUsage } from './forget/usage';
import { historyUsage } from './history/usage';
import { importUsage } from './import/usage';
import { initUsage } from './init/usage';
import { inspectUsage } from './inspect/usage';
import { outdatedUsage } from './outdated/usage';
import { planUsage } from './plan/usage';
import { restoreUsage } from './restore/usage';
import { rollbackUsage } from './rollback/usage';
import { statusUsage } from './status/usage';
import { synthUsage } from './synth/usage';
import { vendorUsage } from './vendor/usage';

/** In the order of "--help". */
export const COMMANDS: readonly Usage[] = [
  initUsage,
  addonsUsage,
  inspectUsage,
  planUsage,
  synthUsage,
  applyUsage,
  statusUsage,
  historyUsage,
  rollbackUsage,
  restoreUsage,
  destroyUsage,
  forgetUsage,
  importUsage,
  ejectUsage,
  adoptUsage,
  doctorUsage,
  outdatedUsage,
  vendorUsage,
];
