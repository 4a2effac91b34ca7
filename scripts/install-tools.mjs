// Installs the tests' programs ahead of their first use, so that CI can do other work meanwhile.
import { newestNodeFolder, toolEnvironment } from './tools.mjs';

newestNodeFolder();
toolEnvironment();
