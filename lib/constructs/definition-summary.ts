/** What shows of a built-in addon's definition. It names no type of zod's, which only addon authors should compile. */
export interface DefinitionSummary<Options> {
  readonly contract: number;
  readonly name: string;
  readonly description: string;
  /** As any Standard Schema tells its input's type. */
  readonly options: { readonly '~standard': { readonly types?: { readonly input: Options } | undefined } };
}
