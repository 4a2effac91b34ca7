import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import imports from './scripts/import-rules.mjs';

export default defineConfig(
  { ignores: ['build', 'dist', 'cdktf.out', 'imports', 'coverage'] },
  js.configs.recommended,
  {
    files: ['**/*.{js,mjs,cjs}'],
    languageOptions: {
      globals: Object.fromEntries(
        ['process', 'console', 'require', 'module', 'exports', '__dirname'].map((name) => [name, 'readonly']),
      ),
    },
  },
  {
    files: ['{lib,apps,bench}/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-meaningless-void-operator': 'off',
    },
  },
  {
    files: ['{test,scripts}/**/*.ts'],
    extends: [tseslint.configs.recommended],
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
  {
    files: ['lib/**/*.ts'],
    plugins: { imports },
    rules: { 'imports/layers': 'error', 'imports/no-cycle': 'error' },
  },
  {
    files: ['lib/**/*.ts'],
    ignores: ['lib/apply/**', 'lib/cluster/lock/**', 'lib/cluster/client/unanswered-writes.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...[
          'Property[key.name="method"] Literal[value=/^(POST|PUT|PATCH|DELETE)$/]',
          'ImportSpecifier[imported.name="WritingClient"]',
          'NewExpression[callee.name=/^(Writer|StepRunner|ObjectRunner)$/]',
        ].map((selector) => ({
          selector,
          message: 'Only the executor writes to a cluster. Add an operation to the plan: see lib/model/operation.ts.',
        })),
      ],
    },
  },
  {
    files: ['lib/addons/*/*.ts'],
    ignores: ['lib/addons/helm/index.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^(\\.\\./\\.\\./(?!addon$|\\.\\./imports/)|\\.\\./[^./][^/]*/)',
              message:
                'A built-in addon may use only "brownfield/addon" and other addons\' index, as an outside one must.',
            },
          ],
        },
      ],
    },
  },
);
