// Regenerates the JSON Schema for editors. A test fails when it is out of date.
import { mkdirSync, writeFileSync } from 'node:fs';
import { configJsonSchema } from '../build/lib/config/json-schema.js';

mkdirSync('schema', { recursive: true });
writeFileSync('schema/brownfield.json', `${JSON.stringify(await configJsonSchema(), null, 2)}\n`);
