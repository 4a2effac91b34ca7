import { toYaml } from '../../addon';
import type { NodePackagesOptions } from './options';
import { INCOMPLETE, setupScript } from './script';

/** Runs the DaemonSet's script, so the two deliveries cannot differ. With `raw`, nodes need no Python. */
export function playbook(options: NodePackagesOptions, hosts: string): string {
  const run = (mode: string): object => ({
    'ansible.builtin.raw': `/bin/sh -c {{ setup_script | quote }} setup.sh ${mode}`,
  });
  return toYaml([
    {
      name: `Set up nodes (${options.name})`,
      hosts,
      become: true,
      gather_facts: false,
      tasks: [
        {
          name: 'Look for what is missing',
          ...run('verify'),
          register: 'found',
          check_mode: false,
          changed_when: `found.rc == ${INCOMPLETE}`,
          failed_when: `found.rc not in [0, ${INCOMPLETE}]`,
        },
        { name: 'Add what is missing', ...run('apply'), when: 'found is changed', changed_when: true },
      ],
      vars: { setup_script: setupScript(options) },
    },
  ]);
}
