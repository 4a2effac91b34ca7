// Loaded before a program, to report its peak resident memory in kilobytes.
process.on('exit', () =>
  require('node:fs').writeFileSync(process.env.PEAK_MEMORY_FILE, String(process.resourceUsage().maxRSS)),
);
