// Written by "npm run schema" from the schemas of the options. Change those, not this file.

export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };

/** What every addon takes, beside its own options. */
export interface CommonProps {
  /**
   * Set to false to uninstall the addon, as if it were not declared.
   * @default true
   */
  readonly enabled?: boolean | undefined;
  /** What to do about an object that already exists, and that this platform does not manage. */
  readonly onExisting?: 'auto' | 'adopt' | 'reuse' | 'fail' | undefined;
  /**
   * What to do if someone else already runs its software.
   * @default block, or reuse for an addon that has its own check
   */
  readonly ifInstalled?: 'block' | 'reuse' | 'install' | undefined;
  /** Capabilities that the cluster or another addon must provide. */
  readonly requires?: string[] | undefined;
  /** Capabilities that this addon provides to others. */
  readonly provides?: string[] | undefined;
  /** Changes to the addon's objects. */
  readonly patches?:
    | {
        /** The objects to patch. */
        readonly target: {
          readonly kind: string;
          readonly name?: string | undefined;
          readonly namespace?: string | undefined;
        };
        /** A map to merge in, where null removes a field and lists merge by name; or a list of JSON Patch operations. */
        readonly patch:
          | (
              | {
                  readonly op: 'add' | 'replace' | 'test';
                  readonly path: string;
                  readonly value: unknown;
                }
              | {
                  readonly op: 'move' | 'copy';
                  readonly path: string;
                  readonly from: string;
                }
              | {
                  readonly op: 'remove';
                  readonly path: string;
                }
            )[]
          | Record<string, unknown>;
      }[]
    | undefined;
  /** Pull the addon's images from here instead, keeping their paths. It also covers the same publisher's images in arguments and variables. */
  readonly registry?: string | undefined;
  /** Written by import, so that its files are not applied over another cluster or over later changes. */
  readonly importedFrom?:
    | {
        /** The UID of the namespace kube-system. */
        readonly cluster?: string | undefined;
        /** The Helm release's revision. */
        readonly revision?: number | undefined;
        /** The UID of that revision's record. */
        readonly record?: string | undefined;
        /** The values that import wrote otherwise than Helm's record has them. */
        readonly corrected?: string[] | undefined;
        /** A digest of each patch and extra manifest that import added. */
        readonly added?: string[] | undefined;
        /** The highest among a namespace's objects. */
        readonly resourceVersion?: string | undefined;
      }
    | undefined;
}

/** What a platform takes, in code and in brownfield.yaml. */
export interface PlatformSettings {
  /** Permanent: it tells this platform from another of its name. init and import write one. Up to 63 characters. */
  readonly id?: string | undefined;
  /**
   * What to do about an object that already exists, and that this platform does not manage.
   * @default "auto"
   */
  readonly onExisting?: 'auto' | 'adopt' | 'reuse' | 'fail' | undefined;
  /** Pull all images from here instead, keeping their paths. An addon may name another. */
  readonly registry?: string | undefined;
  /**
   * Settings for single objects, by Kind/name or Kind/namespace/name.
   * @default {}
   */
  readonly objects?:
    | Record<
        string,
        {
          /** Fields that are written when the object is created, and never again. */
          readonly ignore?: string[] | undefined;
          /** What to do about an object that already exists, and that this platform does not manage. */
          readonly onExisting?: 'auto' | 'adopt' | 'reuse' | 'fail' | undefined;
          /** For a CRD: the fingerprint of the schema changes that the plan listed. */
          readonly acceptChanges?: string | undefined;
        }
      >
    | undefined;
  /**
   * Where the inventory is kept. It must exist, and is permanent.
   * @default "kube-system"
   */
  readonly inventoryNamespace?: string | undefined;
  /** The revisions that "rollback" and "restore" go back to. */
  readonly history?:
    | {
        /**
         * How many revisions stay, beside the destructive ones of the last seven days. With 0, none is stored.
         * @default 10
         */
        readonly keep?: number | undefined;
      }
    | undefined;
  /** The codes of warnings that are not shown. It never hides an error. */
  readonly quiet?: string[] | undefined;
}
