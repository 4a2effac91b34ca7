const { App, Chart, Include } = require('cdk8s');

const [url, outdir] = process.argv.slice(2);
const app = new App({ outdir });
new Include(new Chart(app, 'peer'), 'manifest', { url });
app.synth();
