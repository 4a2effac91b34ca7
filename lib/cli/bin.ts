#!/usr/bin/env node
import { main } from './main';
import { processTerminal } from './terminal';

// A reader such as "head" may close the pipe early, which is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

void main(process.argv.slice(2), processTerminal()).then((status) => (process.exitCode = status));
