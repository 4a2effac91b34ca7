const { readFileSync } = require('node:fs');
const { Manifest } = require('@cdktf/provider-kubernetes/lib/manifest');
const { KubernetesProvider } = require('@cdktf/provider-kubernetes/lib/provider');
const { App, TerraformStack } = require('cdktf');

const [outdir, ...files] = process.argv.slice(2);
const app = new App({ outdir });
const stack = new TerraformStack(app, 'peer');
new KubernetesProvider(stack, 'kubernetes');
for (const manifest of files.flatMap((file) => JSON.parse(readFileSync(file, 'utf8')).items)) {
  new Manifest(stack, `${manifest.kind}-${manifest.metadata.name}`, { manifest });
}
app.synth();
