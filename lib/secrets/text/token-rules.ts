// secretlint is an ES module, which Node 20 cannot require. So the build bundles this file by itself, as "#token-rules".
export { rules } from '@secretlint/secretlint-rule-preset-recommend';
