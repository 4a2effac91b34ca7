export const DEFAULT_CONFIG = 'brownfield.yaml';
