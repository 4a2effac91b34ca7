import { corpusUpgrades } from './support/corpus-suite';

corpusUpgrades(1);
