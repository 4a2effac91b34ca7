import { namingFaults } from '../../kubernetes/names';
import { error } from '../problem';
import type { Check } from './check';

export const validName: Check = ({ object, place }) =>
  namingFaults(object).map((fault) => error('invalid-name', fault, `Correct it at ${place}.`));
