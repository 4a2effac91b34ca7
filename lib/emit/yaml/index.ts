import { STAGES } from '../../kubernetes/kinds';
import type { Plan } from '../../plan/step';
import type { Output } from '../output';
import { sideFiles, sideFolder } from '../side-files';
import { folderOf, stageFolders } from './stages';

/** A folder of manifests for each stage that has objects. */
export function yamlOutput(plan: Plan): Output {
  return {
    platform: plan.platform.name,
    files: [...stageFolders(plan).flatMap(({ files }) => files), ...sideFiles(plan)],
    folders: [...STAGES.map(folderOf), sideFolder(plan)],
  };
}
