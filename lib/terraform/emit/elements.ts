import type * as cdktf from 'cdktf';
import { at, type Fields, fieldsAt, isEmpty, isList, omit } from '../../kubernetes/objects/object';
import { asList } from '../../kubernetes/views/tolerant';
import { BrownfieldError } from '../../support/errors';
import type { HiddenValues } from './hidden-values';

/** cdktf or its fork cdktn. Their constructs do not mix, so ours are made from the host's own. */
export type Host = Pick<
  typeof cdktf,
  'TerraformStack' | 'TerraformResource' | 'TerraformDataSource' | 'TerraformVariable' | 'TerraformLocal' | 'ref'
>;

export interface ElementStack extends cdktf.TerraformStack {
  /** Set while the host collects the elements, to resolve their tokens. */
  readonly tokenPass?: HiddenValues;
}

/**
 * One block of ours as a construct. The host's token pass is slow, so a block goes through it only if the user has
 * changed it. The others join the stack's JSON afterwards.
 */
export interface Element {
  /** Where it stands in the stack's JSON. */
  readonly blockPath: readonly string[];
  isChanged(): boolean;
}

export interface ElementClasses {
  readonly Resource: new (
    stack: ElementStack,
    type: string,
    name: string,
    body: Fields,
  ) => cdktf.TerraformResource & Element;
  readonly DataSource: new (stack: ElementStack, type: string, name: string, body: Fields) => Element;
  readonly Variable: new (stack: ElementStack, name: string, body: Fields) => Element;
  readonly Local: new (stack: ElementStack, name: string, value: unknown) => Element;
}

/** The meta-arguments of ours that the user's are added to. */
interface OurMetaArguments {
  readonly dependsOn?: readonly string[];
  readonly lifecycle?: {
    readonly prevent_destroy?: boolean;
    readonly ignore_changes?: readonly string[];
    readonly precondition?: readonly object[];
    readonly postcondition?: readonly object[];
  };
}

const META_ARGUMENTS = ['count', 'for_each', 'depends_on', 'lifecycle'];
const META_PROPERTIES = ['count', 'forEach', 'dependsOn', 'lifecycle', 'provider', 'provisioners', 'connection'];
/** Of the types that the built-in addons declare, those that have `tags` in hashicorp/aws. */
const TAGGABLE = ['aws_eks_addon', 'aws_iam_role', 'aws_eks_pod_identity_association'];

export function elementClasses(host: Host): ElementClasses {
  class Resource extends host.TerraformResource {
    readonly blockPath: readonly string[];
    declare tags?: unknown;
    private readonly stack: ElementStack;
    private readonly body: Fields;
    private isImported = false;

    constructor(stack: ElementStack, type: string, name: string, body: Fields) {
      super(stack, `${type}.${name}`, { terraformResourceType: type });
      super.overrideLogicalId(name);
      this.blockPath = ['resource', type, name];
      this.stack = stack;
      this.body = body;
      if (!TAGGABLE.includes(type) && !('tags' in body)) return;
      // As on a provider's own classes, where Aspects that add tags look for them.
      this.tags = structuredClone(body.tags);
      Object.defineProperty(this, 'tagsInput', { get: () => this.tags });
    }

    isChanged(): boolean {
      const isMoved = this.isImported || this.hasResourceMove() !== undefined;
      return isMoved || this.tags !== undefined || !isEmpty(this.rawOverrides as Fields) || hasMetaArguments(this);
    }

    override overrideLogicalId(): never {
      throw new BrownfieldError(
        `${this.node.path} cannot be given another logical id: Terraform's state and the deletion guard refer to it by this one.`,
        'Leave the resources of a mounted platform out of that call.',
      );
    }

    override importFrom(id: string, provider?: cdktf.TerraformProvider): void {
      this.isImported = true;
      super.importFrom(id, provider);
    }

    override interpolationForAttribute(attribute: string): cdktf.IResolvable {
      const instance = instanceSuffix(this.body);
      return host.ref(`${this.terraformResourceType}.${this.friendlyUniqueId}${instance}.${attribute}`, this.stack);
    }

    override get terraformMetaArguments(): Fields {
      return withOurs(super.terraformMetaArguments, this.body, this.stack);
    }

    protected override synthesizeAttributes(): Fields {
      const attributes = copyFor(this.stack, omit(this.body, META_ARGUMENTS)) as Fields;
      return this.tags === undefined ? attributes : { ...attributes, tags: this.tags };
    }

    override toTerraform(): unknown {
      return isLeftOut(this.stack, this) ? {} : super.toTerraform();
    }

    override toMetadata(): unknown {
      return this.isChanged() ? super.toMetadata() : {};
    }

    override toHclTerraform(): unknown {
      return {};
    }
  }

  class DataSource extends host.TerraformDataSource {
    readonly blockPath: readonly string[];
    private readonly stack: ElementStack;
    private readonly body: Fields;

    constructor(stack: ElementStack, type: string, name: string, body: Fields) {
      super(stack, `data.${type}.${name}`, { terraformResourceType: type });
      this.overrideLogicalId(name);
      this.blockPath = ['data', type, name];
      this.stack = stack;
      this.body = body;
    }

    isChanged(): boolean {
      return !isEmpty(this.rawOverrides as Fields) || hasMetaArguments(this);
    }

    override get terraformMetaArguments(): Fields {
      return withOurs(super.terraformMetaArguments, this.body, this.stack);
    }

    protected override synthesizeAttributes(): Fields {
      return copyFor(this.stack, omit(this.body, META_ARGUMENTS)) as Fields;
    }

    override toTerraform(): unknown {
      return isLeftOut(this.stack, this) ? {} : super.toTerraform();
    }

    override toHclTerraform(): unknown {
      return {};
    }
  }

  class Variable extends host.TerraformVariable {
    readonly blockPath: readonly string[];
    private readonly stack: ElementStack;

    constructor(stack: ElementStack, name: string, body: Fields) {
      super(stack, `var.${name}`, body);
      this.overrideLogicalId(name);
      this.blockPath = ['variable', name];
      this.stack = stack;
    }

    isChanged(): boolean {
      return !isEmpty(this.rawOverrides as Fields) || this.validation !== undefined;
    }

    override toTerraform(): unknown {
      return isLeftOut(this.stack, this) ? {} : super.toTerraform();
    }

    override toHclTerraform(): unknown {
      return {};
    }
  }

  class Local extends host.TerraformLocal {
    readonly blockPath: readonly string[];
    private readonly stack: ElementStack;
    private readonly value: unknown;

    constructor(stack: ElementStack, name: string, value: unknown) {
      super(stack, `local.${name}`, value);
      this.overrideLogicalId(name);
      this.blockPath = ['locals', name];
      this.stack = stack;
      this.value = value;
    }

    isChanged(): boolean {
      return at(super.toTerraform(), ...this.blockPath) !== this.value;
    }

    override toTerraform(): unknown {
      return isLeftOut(this.stack, this) ? {} : super.toTerraform();
    }

    override toHclTerraform(): unknown {
      return {};
    }
  }

  return { Resource, DataSource, Variable, Local };
}

/** What follows a resource's name in a reference to one of its attributes. */
function instanceSuffix(body: Fields): string {
  if (body.count !== undefined) return '[0]';
  return body.for_each === undefined ? '' : '.*';
}

function isLeftOut(stack: ElementStack, element: Element): boolean {
  return stack.tokenPass !== undefined && !element.isChanged();
}

function hasMetaArguments(element: object): boolean {
  return META_PROPERTIES.some((property) => Reflect.get(element, property) !== undefined);
}

/** The host merges overrides into what it is given. */
function copyFor({ tokenPass }: ElementStack, value: unknown): unknown {
  return tokenPass ? tokenPass.hide(value) : structuredClone(value);
}

/** What the user sets in `dependsOn` and `lifecycle` is added to ours, so that no order or check is lost by it. */
function withOurs(theirs: Fields, body: Fields, stack: ElementStack): Fields {
  const ours = copyFor(stack, { dependsOn: body.depends_on, lifecycle: body.lifecycle }) as OurMetaArguments;
  const joined = (own: readonly unknown[], added: unknown): unknown => {
    if (own.length === 0 || added === 'all') return added;
    return isList(added) ? [...own, ...added] : [...own];
  };
  const given = fieldsAt(theirs, 'lifecycle');
  const lifecycle = {
    ...given,
    preventDestroy: given.preventDestroy ?? ours.lifecycle?.prevent_destroy,
    ignoreChanges: joined(asList(ours.lifecycle?.ignore_changes), given.ignoreChanges),
    precondition: joined(asList(ours.lifecycle?.precondition), given.precondition),
    postcondition: joined(asList(ours.lifecycle?.postcondition), given.postcondition),
  };
  return {
    ...theirs,
    count: theirs.count ?? body.count,
    forEach: theirs.forEach ?? body.for_each,
    dependsOn: joined(asList(ours.dependsOn), theirs.dependsOn),
    lifecycle: Object.values(lifecycle).some((value) => value !== undefined) ? lifecycle : undefined,
  };
}
