export const IF_INSTALLED = ['block', 'reuse', 'install'] as const;

/** What to do if someone else already runs an addon's software. */
export type IfInstalled = (typeof IF_INSTALLED)[number];
