// The fields that we read of the JSON that Terraform prints and stores.

import type { Fields } from '../../kubernetes/objects/object';

/** What `terraform show -json` prints for a saved plan. */
export interface TerraformPlan {
  readonly variables?: Readonly<Record<string, { readonly value?: unknown }>>;
  readonly resource_changes?: readonly ResourceChange[];
  readonly resource_drift?: readonly ResourceChange[];
  readonly prior_state?: {
    readonly values?: { readonly root_module?: { readonly resources?: readonly ResourceInstance[] } };
  };
  readonly configuration?: {
    readonly provider_config?: Readonly<Record<string, ProviderConfiguration>>;
    readonly root_module?: ModuleConfiguration;
  };
}

interface ResourceInstance {
  readonly address?: string;
  readonly module_address?: string;
  readonly mode?: 'managed' | 'data';
  readonly type?: string;
  readonly name?: string;
  readonly index?: number | string;
  readonly provider_name?: string;
}

export interface ResourceChange extends ResourceInstance {
  readonly previous_address?: string;
  readonly deposed?: string;
  readonly action_reason?: string;
  readonly change?: {
    readonly actions?: readonly string[];
    readonly before?: Fields;
    readonly after?: Fields;
    /** These two have the shape of `after`, with `true` at each value that they mark. */
    readonly after_unknown?: unknown;
    readonly after_sensitive?: unknown;
  };
}

export interface ModuleConfiguration {
  readonly variables?: Readonly<Record<string, { readonly sensitive?: boolean; readonly default?: unknown }>>;
  readonly resources?: readonly { readonly address?: string; readonly provider_config_key?: string }[];
  readonly module_calls?: Readonly<Record<string, ModuleCall>>;
}

export interface ModuleCall {
  readonly source?: string;
  readonly version_constraint?: string;
  readonly module?: ModuleConfiguration;
}

interface ProviderConfiguration {
  readonly name?: string;
  readonly alias?: string;
  readonly module_address?: string;
  readonly expressions?: Readonly<Record<string, TerraformExpression | undefined>>;
}

export interface TerraformExpression {
  readonly constant_value?: unknown;
  readonly references?: readonly string[];
}

/** A state file, or what `terraform state pull` prints. */
export interface TerraformState {
  readonly serial?: number;
  readonly resources?: readonly StateResource[];
}

export interface StateResource {
  readonly module?: string;
  readonly mode?: 'managed' | 'data';
  readonly type?: string;
  readonly name?: string;
  readonly instances?: readonly {
    readonly index_key?: number | string;
    readonly status?: string;
    readonly attributes?: {
      /** Of a `terraform_data`. */
      readonly input?: { readonly value?: unknown };
      /** Of a `kubernetes_manifest`. */
      readonly object?: { readonly value?: { readonly apiVersion?: string } };
    };
  }[];
}

/** One line of what `terraform plan -json` and `terraform apply -json` print. */
export interface TerraformEvent {
  readonly '@message'?: string;
  readonly type?: string;
  readonly change?: { readonly resource?: { readonly addr?: string } };
  readonly changes?: { readonly remove?: number };
  readonly outputs?: Readonly<Record<string, { readonly action?: string }>>;
  readonly diagnostic?: { readonly severity?: string; readonly detail?: string };
}
