import { cleanUp } from '../../support/scratch';

afterAll(cleanUp);
