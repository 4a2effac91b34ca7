import { namingFaults } from '../../kubernetes/names';
import { error } from '../step';
import type { Check } from './check';

export const validName: Check = ({ object, step }) =>
  namingFaults(object).map((fault) =>
    error('invalid-name', fault, `Correct it at ${step.declaration?.place ?? step.addon}.`),
  );
