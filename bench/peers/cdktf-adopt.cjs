const { readFileSync } = require('node:fs');
const { ConfigMapV1 } = require('@cdktf/provider-kubernetes/lib/config-map-v1');
const { KubernetesProvider } = require('@cdktf/provider-kubernetes/lib/provider');
const { adoptExisting } = require('brownfield/cdktf');
const { App, TerraformStack } = require('cdktf');

const [outdir, file] = process.argv.slice(2);
const app = new App({ outdir });
const stack = new TerraformStack(app, 'bench');
new KubernetesProvider(stack, 'kubernetes');
for (const { metadata, data } of JSON.parse(readFileSync(file, 'utf8')).items) {
  new ConfigMapV1(stack, metadata.name, { metadata, data });
}
adoptExisting(stack).then(({ resources }) => {
  app.synth();
  console.log(`${resources.length} resources`);
});
