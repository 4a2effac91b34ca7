import { corpusFreshInstalls } from './support/corpus-suite';

corpusFreshInstalls();
