import { describeSurvival } from './support/survival';

describeSurvival('terraform');
