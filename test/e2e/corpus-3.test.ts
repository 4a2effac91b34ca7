import { corpusUpgrades } from './support/corpus-suite';

corpusUpgrades(3);
