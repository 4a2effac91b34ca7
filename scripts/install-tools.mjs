// Installs the end-to-end programs ahead of their first use, so that CI can do other work meanwhile.
import { toolEnvironment } from './tools.mjs';

toolEnvironment();
