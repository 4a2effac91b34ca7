import { join } from 'node:path';
import { PROBLEM_CODES } from '../lib/model/problem-codes';
import { readFiles, ROOT } from './support/scratch';

const entries = Object.values(PROBLEM_CODES).flatMap((topic) => Object.entries(topic));
const codes = entries.map(([code]) => code);
const sources = Object.entries(readFiles(join(ROOT, 'lib')))
  .filter(([path]) => path.endsWith('.ts') && path !== 'model/problem-codes.ts')
  .map(([, text]) => text);

test('the catalogue lists each code once', () => {
  expect(codes.length).toBeGreaterThan(100);
  expect(codes.filter((code, index) => codes.indexOf(code) !== index)).toEqual([]);
});

test('each listed code is used', () => {
  expect(codes.filter((code) => !sources.some((text) => text.includes(`'${code}'`)))).toEqual([]);
});

test('each meaning is short', () => {
  expect(entries.filter(([, [, meaning]]) => !meaning.endsWith('.') || meaning.split(' ').length > 15)).toEqual([]);
});

test('no module loads the texts at start-up', () => {
  expect(sources.flatMap((text) => text.match(/^(?:import|export) (?!type )[^;]*\/problem-codes';/gm) ?? [])).toEqual(
    [],
  );
});
