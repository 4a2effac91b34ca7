import { describeSurvival } from './support/survival';

describeSurvival('yaml');
