import { namingFaults } from '../../kubernetes/objects/names';
import { error } from '../../model/problem';
import type { Check } from './check';

export const validName: Check = ({ object, place }) =>
  namingFaults(object).map((fault) => error('invalid-name', fault, `Correct it at ${place}.`));
