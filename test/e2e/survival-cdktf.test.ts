import { describeSurvival } from './support/survival';

describeSurvival('cdktf');
