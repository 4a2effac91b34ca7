import { corpusSuite } from './support/corpus-suite';

corpusSuite(1);
