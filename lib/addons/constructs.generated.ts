// Written by "npm run schema" from the schemas of the options. Change those, not this file.

import type { Construct } from 'constructs';
import { Addon } from '../constructs/addon';
import type { DefinitionSummary } from '../constructs/definition-summary';
import type { CommonProps, JsonValue } from '../constructs/props.generated';
import { CertManager as DefinedCertManager } from './cert-manager';
import { EbsCsi as DefinedEbsCsi } from './ebs-csi';
import { Eck as DefinedEck } from './eck';
import { GatewayApi as DefinedGatewayApi } from './gateway-api';
import { Helm as DefinedHelm } from './helm';
import { Longhorn as DefinedLonghorn } from './longhorn';
import { Manifests as DefinedManifests } from './manifests';
import { MetalLb as DefinedMetalLb } from './metallb';
import { MetricsServer as DefinedMetricsServer } from './metrics-server';
import { Namespaces as DefinedNamespaces } from './namespaces';
import { NodePackages as DefinedNodePackages } from './node-packages';
import { Traefik as DefinedTraefik } from './traefik';

/** The options of `CertManager`. */
export interface CertManagerProps extends CommonProps {
  /**
   * Where to install it.
   * @default "cert-manager"
   */
  readonly namespace?: string | undefined;
  /**
   * The version to pull. A local or pinned chart has its own.
   * @default "v1.21.2"
   */
  readonly version?: string | undefined;
  /**
   * An oci:// reference, a local folder or archive, or an archive's url and sha256.
   * @default "oci://quay.io/jetstack/charts/cert-manager"
   */
  readonly chart?:
    | string
    | {
        readonly url: string;
        readonly sha256: string;
      }
    | undefined;
  /**
   * The chart's values. They win over valueFiles.
   * @default {}
   */
  readonly values?: Record<string, JsonValue> | undefined;
  /**
   * Files of values. A later one wins.
   * @default []
   */
  readonly valueFiles?: string[] | undefined;
  /**
   * The release's name, which is permanent.
   * @default "cert-manager"
   */
  readonly release?: string | undefined;
  /**
   * Take over the live Helm release of this name, instead of reusing it.
   * @default false
   */
  readonly takeOver?: boolean | undefined;
  /**
   * Run the chart's pre-delete and post-delete hooks when the addon is removed. They can destroy anything.
   * @default false
   */
  readonly deleteHooks?: boolean | undefined;
  /**
   * Run post-install and post-upgrade hooks only once the chart is ready, as "helm --wait" does.
   * @default false
   */
  readonly wait?: boolean | undefined;
  /**
   * Issuers by name. They are created even when cert-manager is reused.
   * @default {}
   */
  readonly issuers?:
    | Record<
        string,
        {
          /** Makes an Issuer in this namespace, instead of a ClusterIssuer. */
          readonly namespace?: string | undefined;
          /** Certificates from an ACME server, such as Let's Encrypt. */
          readonly acme?:
            | {
                /**
                 * The ACME directory's URL.
                 * @default "https://acme-v02.api.letsencrypt.org/directory"
                 */
                readonly server?: string | undefined;
                /** The account's contact address. */
                readonly email?: string | undefined;
                /**
                 * Solvers, in cert-manager's own format.
                 * @default HTTP-01, through the cluster's ingress
                 */
                readonly solvers?: Record<string, JsonValue>[] | undefined;
              }
            | undefined;
          /** Certificates that sign themselves. */
          readonly selfSigned?: true | undefined;
          /** Certificates from your own authority. */
          readonly ca?:
            | {
                /** The Secret with the authority's certificate and key. */
                readonly secretName: string;
              }
            | undefined;
        }
      >
    | undefined;
}

/** cert-manager and its issuers: installs its chart, or reuses the one that runs. */
export class CertManager extends Addon {
  static readonly definition: DefinitionSummary<Omit<CertManagerProps, keyof CommonProps>> =
    DefinedCertManager.definition;
  /** The name of the first of `issuers`. */
  declare readonly issuerName: string;
  /** The kind of that issuer: ClusterIssuer or Issuer. */
  declare readonly issuerKind: string;
  /** The namespace that it runs in. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: CertManagerProps) {
    super(scope, id, DefinedCertManager.definition, props);
  }
}

/** The options of `EbsCsi`. */
export interface EbsCsiProps extends CommonProps {
  /**
   * The pinned manifests, an aws_eks_addon, or Auto Mode's own.
   * @default Auto Mode if seen, else manifests
   */
  readonly driver?: 'manifests' | 'eks-addon' | 'auto-mode' | undefined;
  /**
   * The version of the EKS add-on.
   * @default the one that EKS chooses
   */
  readonly addonVersion?: string | undefined;
  /** The EKS cluster, for the resources that Terraform makes in AWS. */
  readonly clusterName?: string | undefined;
  /**
   * How the controller gets its role, which Terraform makes unless roleArn is set.
   * @default irsa with roleArn
   */
  readonly identity?: 'irsa' | 'pod-identity' | undefined;
  /** An IAM role that exists already, and is left as it is. */
  readonly roleArn?: string | undefined;
  /** The IAM role that Terraform makes. */
  readonly role?:
    | {
        /** @default <clusterName>-ebs-csi */
        readonly name?: string | undefined;
        /**
         * The policy to attach.
         * @default AmazonEBSCSIDriverPolicy
         */
        readonly policyArn?: string | undefined;
        /** The ARN of a permissions boundary. */
        readonly permissionsBoundary?: string | undefined;
      }
    | undefined;
  /**
   * The issuer that an IRSA role trusts.
   * @default clusterName's
   */
  readonly oidcIssuer?: string | undefined;
  /** What exists in AWS already. Terraform imports it, and never destroys it. */
  readonly import?:
    | {
        /** The IAM role exists. */
        readonly role?: boolean | undefined;
        /** The policy is attached to the role. */
        readonly policyAttachment?: boolean | undefined;
        /** The EKS add-on exists. */
        readonly eksAddon?: boolean | undefined;
        /** The Pod Identity association that exists. */
        readonly associationId?: string | undefined;
      }
    | undefined;
  /**
   * The name of the encrypted gp3 StorageClass.
   * @default "ebs-gp3"
   */
  readonly className?: string | undefined;
  /**
   * Mark the class as the default.
   * @default only if there is none
   */
  readonly defaultClass?: boolean | undefined;
  /**
   * What becomes of a volume when its claim is deleted.
   * @default "Delete"
   */
  readonly reclaimPolicy?: 'Delete' | 'Retain' | undefined;
  /**
   * The key that encrypts volumes.
   * @default the account's default key for EBS
   */
  readonly kmsKeyArn?: string | undefined;
}

/** EBS volumes on AWS: installs or reuses the CSI driver, with an IAM role and an encrypted gp3 class. */
export class EbsCsi extends Addon {
  static readonly definition: DefinitionSummary<Omit<EbsCsiProps, keyof CommonProps>> = DefinedEbsCsi.definition;
  /** The encrypted gp3 StorageClass. */
  declare readonly storageClassName: string;
  /** The CSI driver, for a StorageClass of your own. */
  declare readonly provisioner: string;
  /** The namespace that it runs in. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: EbsCsiProps) {
    super(scope, id, DefinedEbsCsi.definition, props);
  }
}

/** The options of `Eck`. */
export interface EckProps extends CommonProps {
  /**
   * Where to install the operator.
   * @default "elastic-system"
   */
  readonly namespace?: string | undefined;
  /**
   * The namespaces that the operator serves. Empty means all.
   * @default []
   */
  readonly managedNamespaces?: string[] | undefined;
  /**
   * Make each managed namespace a tenant, whose Elastic pods other tenants' pods cannot reach.
   * @default false
   */
  readonly softMultiTenancy?: boolean | undefined;
  /**
   * Where the operator may touch Secrets and workloads: everywhere, or in its own and the managed namespaces.
   * @default "cluster"
   */
  readonly rbac?: 'cluster' | 'namespaces' | undefined;
  /**
   * For the operator's network policy: addresses and port.
   * @default read from the cluster
   */
  readonly apiServer?:
    | {
        /** IP addresses or CIDR ranges. */
        readonly addresses: string[];
        /**
         * The port at those addresses.
         * @default 443
         */
        readonly port?: number | undefined;
      }
    | undefined;
  /**
   * Validate Elastic resources when they are written.
   * @default true
   */
  readonly webhook?: boolean | undefined;
  /** A copy of docker.elastic.co/eck/eck-operator:3.5.0. */
  readonly image?: string | undefined;
  /**
   * Requests and limits.
   * @default 100m and 150Mi, up to 1Gi
   */
  readonly resources?:
    | {
        readonly requests?: Record<string, number | string> | undefined;
        readonly limits?: Record<string, number | string> | undefined;
      }
    | undefined;
}

/** The Elastic operator (ECK), with tenants in namespaces that may already be in use. */
export class Eck extends Addon {
  static readonly definition: DefinitionSummary<Omit<EckProps, keyof CommonProps>> = DefinedEck.definition;
  /** The namespace that it runs in. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: EckProps) {
    super(scope, id, DefinedEck.definition, props);
  }
}

/** The options of `GatewayApi`. */
export interface GatewayApiProps extends CommonProps {
  /**
   * The release to install.
   * @default v1.6.1, which needs Kubernetes 1.31 or later
   */
  readonly version?: 'v1.6.1' | 'v1.2.1' | undefined;
  /**
   * Add the release's admission policy against downgrades, if all the CRDs are this platform's own.
   * @default true
   */
  readonly safeUpgrades?: boolean | undefined;
}

/** The Gateway API's standard CRDs, without a controller: installs them, or reuses the existing ones. */
export class GatewayApi extends Addon {
  static readonly definition: DefinitionSummary<Omit<GatewayApiProps, keyof CommonProps>> =
    DefinedGatewayApi.definition;
  /** The release of the CRDs, such as v1.2.1. */
  declare readonly version: string;

  constructor(scope: Construct, id: string, props?: GatewayApiProps) {
    super(scope, id, DefinedGatewayApi.definition, props);
  }
}

/** The options of `Helm`. */
export interface HelmProps extends CommonProps {
  /** A local folder or archive, a name in repo, an oci:// reference with or without @sha256:DIGEST, or an archive's url and sha256. */
  readonly chart:
    | string
    | {
        readonly url: string;
        readonly sha256: string;
      };
  /** The chart repository's URL. */
  readonly repo?: string | undefined;
  /** The exact version of a repository or OCI chart. */
  readonly version?: string | undefined;
  /**
   * Reach the OCI registry without TLS.
   * @default false
   */
  readonly plainHttp?: boolean | undefined;
  /**
   * The release's name, which is permanent.
   * @default the chart's file name, without a version
   */
  readonly release?: string | undefined;
  /**
   * The release's namespace, which is permanent too.
   * @default "default"
   */
  readonly namespace?: string | undefined;
  /**
   * The chart's values. They win over valueFiles.
   * @default {}
   */
  readonly values?: Record<string, JsonValue> | undefined;
  /**
   * Files of values. A later one wins.
   * @default []
   */
  readonly valueFiles?: string[] | undefined;
  /** Keys, such as image.tag, whose numbers the chart gets as integers, as from Helm's --set. Others are floats. */
  readonly integers?: string[] | undefined;
  /** Among valueFiles, secret-defaults.yaml only fills the blanks that import left in the chart that it rebuilt. */
  readonly chartDefaultsWin?: boolean | undefined;
  /** YAML files of objects that belong to the release, beside the chart's. They are no templates. */
  readonly extraManifests?: string[] | undefined;
  /** The chart's files that Git does not have. One that is missing or blank is an error. */
  readonly privateFiles?: string[] | undefined;
  /** Keys, such as db.password, that values or valueFiles must supply. One without a value is an error. */
  readonly requiredValues?: string[] | undefined;
  /**
   * Take over the live Helm release of this name, instead of reusing it.
   * @default false
   */
  readonly takeOver?: boolean | undefined;
  /**
   * Run the chart's pre-delete and post-delete hooks when the addon is removed. They can destroy anything.
   * @default false
   */
  readonly deleteHooks?: boolean | undefined;
  /**
   * Run post-install and post-upgrade hooks only once the chart is ready, as "helm --wait" does.
   * @default false
   */
  readonly wait?: boolean | undefined;
  /**
   * Extra APIs to report to the chart, besides those of the cluster and of the addons that it requires.
   * @default []
   */
  readonly apiVersions?: string[] | undefined;
}

/** Any Helm chart, rendered by Helm and planned like any other addon. Reuses a live release of that name, or takes it over. */
export class Helm extends Addon {
  static readonly definition: DefinitionSummary<Omit<HelmProps, keyof CommonProps>> = DefinedHelm.definition;
  /** The release's name. */
  declare readonly releaseName: string;
  /** The release's namespace. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props: HelmProps) {
    super(scope, id, DefinedHelm.definition, props);
  }
}

/** The options of `Longhorn`. */
export interface LonghornProps extends CommonProps {
  /**
   * Copies of each new volume.
   * @default one for each node, up to 3
   */
  readonly replicas?: number | undefined;
  /**
   * Mark the StorageClass as the default.
   * @default only if there is none
   */
  readonly defaultClass?: boolean | undefined;
  /**
   * What becomes of a volume when its claim is deleted.
   * @default Delete
   */
  readonly reclaimPolicy?: 'Delete' | 'Retain' | undefined;
  /**
   * Run only on nodes with these labels.
   * @default every untainted node
   */
  readonly nodeSelector?: Record<string, string> | undefined;
  /**
   * How nodes get their prerequisites; none if they have them.
   * @default daemonset
   */
  readonly delivery?: 'daemonset' | 'ansible' | 'none' | undefined;
  /** More packages for those nodes: names, or maps by OS family. */
  readonly extraPackages?:
    | (
        | string
        | {
            readonly debian?: string | undefined;
            readonly rhel?: string | undefined;
            readonly suse?: string | undefined;
            readonly arch?: string | undefined;
            readonly alpine?: string | undefined;
            readonly default?: string | undefined;
          }
      )[]
    | undefined;
  /**
   * The playbook's host pattern.
   * @default the nodes' names
   */
  readonly ansibleHosts?: string | undefined;
  /**
   * The image of the prerequisites DaemonSet.
   * @default that of node-packages
   */
  readonly setupImage?: string | undefined;
}

/** Longhorn 1.12.1 replicated block storage, with what it needs on nodes. */
export class Longhorn extends Addon {
  static readonly definition: DefinitionSummary<Omit<LonghornProps, keyof CommonProps>> = DefinedLonghorn.definition;
  /** The StorageClass of its volumes. */
  declare readonly storageClassName: string;
  /** The namespace that it runs in. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: LonghornProps) {
    super(scope, id, DefinedLonghorn.definition, props);
  }
}

/** The options of `Manifests`. */
export interface ManifestsProps extends CommonProps {
  /**
   * YAML or JSON files, folders of them, or kustomize folders.
   * @default []
   */
  readonly paths?: string[] | undefined;
  /** The files within paths that Git does not have. One that is missing or blank is an error. */
  readonly privateFiles?: string[] | undefined;
  /**
   * Files on the web, each with its sha256.
   * @default []
   */
  readonly urls?:
    | {
        readonly url: string;
        readonly sha256: string;
      }[]
    | undefined;
  /**
   * The namespace for objects that name none.
   * @default "default"
   */
  readonly namespace?: string | undefined;
}

/** Your own manifests, planned like any other addon. */
export class Manifests extends Addon {
  static readonly definition: DefinitionSummary<Omit<ManifestsProps, keyof CommonProps>> = DefinedManifests.definition;

  constructor(scope: Construct, id: string, props: ManifestsProps) {
    super(scope, id, DefinedManifests.definition, props);
  }
}

/** The options of `MetalLb`. */
export interface MetalLbProps extends CommonProps {
  /**
   * The addresses to give to Services. They are added to a reused MetalLB too.
   * @default []
   */
  readonly addressPools?:
    | {
        /** Names the IPAddressPool and its L2Advertisement. */
        readonly name: string;
        /** CIDRs, or ranges such as 192.0.2.10-192.0.2.20. */
        readonly addresses: string[];
        /**
         * Also serve Services that do not ask for this pool.
         * @default true
         */
        readonly autoAssign?: boolean | undefined;
        /**
         * Leave out addresses that end in .0 or .255.
         * @default false
         */
        readonly avoidBuggyIPs?: boolean | undefined;
        /**
         * Announce it by ARP and NDP. Turn off for a pool that BGP announces.
         * @default true
         */
        readonly layer2?: boolean | undefined;
        /**
         * Announce only from these.
         * @default all
         */
        readonly interfaces?: string[] | undefined;
      }[]
    | undefined;
  /**
   * Serve only Services of this class, beside another load balancer.
   * @default Services that name no class
   */
  readonly loadBalancerClass?: string | undefined;
}

/** Addresses for LoadBalancer Services without a cloud: installs or reuses MetalLB, and adds pools. */
export class MetalLb extends Addon {
  static readonly definition: DefinitionSummary<Omit<MetalLbProps, keyof CommonProps>> = DefinedMetalLb.definition;
  /** The first of `addressPools`. Without any, the cluster's only pool. */
  declare readonly addressPoolName: string;
  /** The class that a Service must name to be served. */
  declare readonly loadBalancerClass: string;
  /** The namespace that it runs in. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: MetalLbProps) {
    super(scope, id, DefinedMetalLb.definition, props);
  }
}

/** The options of `MetricsServer`. */
export interface MetricsServerProps extends CommonProps {
  /**
   * Where to install it.
   * @default "kube-system"
   */
  readonly namespace?: string | undefined;
  /**
   * Pods to run; more than one also get a disruption budget.
   * @default 1
   */
  readonly replicas?: number | undefined;
  /**
   * Requests and limits.
   * @default requests of 100m and 200Mi
   */
  readonly resources?:
    | {
        readonly requests?: Record<string, number | string> | undefined;
        readonly limits?: Record<string, number | string> | undefined;
      }
    | undefined;
  /**
   * A metrics-server image.
   * @default the newest release that supports the cluster's version
   */
  readonly image?: string | undefined;
  /**
   * Accept kubelet certificates that the cluster's authority did not sign.
   * @default false
   */
  readonly kubeletInsecureTls?: boolean | undefined;
  /**
   * Listen on the node's address, where the API server cannot reach pods.
   * @default false
   */
  readonly hostNetwork?: boolean | undefined;
  /**
   * The port that the API server calls.
   * @default 10250, or 4443 with hostNetwork
   */
  readonly port?: number | undefined;
}

/** The metrics API behind "kubectl top" and autoscaling: installs it, or reuses whatever serves it. */
export class MetricsServer extends Addon {
  static readonly definition: DefinitionSummary<Omit<MetricsServerProps, keyof CommonProps>> =
    DefinedMetricsServer.definition;
  /** The namespace of the Service behind the metrics API. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: MetricsServerProps) {
    super(scope, id, DefinedMetricsServer.definition, props);
  }
}

/** The options of `Namespaces`. */
export interface NamespacesProps extends CommonProps {
  /** The namespaces. */
  readonly names: string[];
  /**
   * Labels for each of them.
   * @default {}
   */
  readonly labels?: Record<string, string> | undefined;
  /**
   * Annotations for those that the platform creates or adopts.
   * @default {}
   */
  readonly annotations?: Record<string, string> | undefined;
  /** A LimitRange for containers: defaultRequest, default, min and max. */
  readonly limitRange?:
    | {
        /** Requests for a container that sets none. */
        readonly defaultRequest?: Record<string, number | string> | undefined;
        /** Limits for a container that sets none. */
        readonly default?: Record<string, number | string> | undefined;
        /** The least that a container may request. */
        readonly min?: Record<string, number | string> | undefined;
        /** The highest limits that a container may have. */
        readonly max?: Record<string, number | string> | undefined;
      }
    | undefined;
  /** A ResourceQuota's hard limits, such as pods or requests.cpu. */
  readonly quota?: Record<string, number | string> | undefined;
  /** The Pod Security level to enforce. */
  readonly podSecurity?: 'privileged' | 'baseline' | 'restricted' | undefined;
  /**
   * Admit traffic only from the same namespace, and from those in allowFrom.
   * @default false
   */
  readonly networkIsolation?:
    | boolean
    | {
        /** Other namespaces whose pods may connect. */
        readonly allowFrom: string[];
      }
    | undefined;
  /**
   * Groups to bind in each namespace, by role: admin, edit and view.
   * @default {}
   */
  readonly groups?:
    | {
        /** Groups that may also manage roles. */
        readonly admin?: string[] | undefined;
        /** Groups that may change workloads and read Secrets. */
        readonly edit?: string[] | undefined;
        /** Groups that may read all but Secrets and roles. */
        readonly view?: string[] | undefined;
      }
    | undefined;
  /**
   * Namespaces that get the presets even if they already have workloads or limits from someone else.
   * @default []
   */
  readonly evenIfInUse?: string[] | undefined;
}

/** Namespaces: created, adopted or only labelled, and never deleted. Presets add limits and access. */
export class Namespaces extends Addon {
  static readonly definition: DefinitionSummary<Omit<NamespacesProps, keyof CommonProps>> =
    DefinedNamespaces.definition;

  constructor(scope: Construct, id: string, props: NamespacesProps) {
    super(scope, id, DefinedNamespaces.definition, props);
  }
}

/** The options of `NodePackages`. */
export interface NodePackagesProps extends CommonProps {
  /**
   * Packages to install if missing: names, or maps by OS family.
   * @default []
   */
  readonly packages?:
    | (
        | string
        | {
            readonly debian?: string | undefined;
            readonly rhel?: string | undefined;
            readonly suse?: string | undefined;
            readonly arch?: string | undefined;
            readonly alpine?: string | undefined;
            readonly default?: string | undefined;
          }
      )[]
    | undefined;
  /**
   * Services to enable and start: names, or maps by OS family.
   * @default []
   */
  readonly services?:
    | (
        | string
        | {
            readonly debian?: string | undefined;
            readonly rhel?: string | undefined;
            readonly suse?: string | undefined;
            readonly arch?: string | undefined;
            readonly alpine?: string | undefined;
            readonly default?: string | undefined;
          }
      )[]
    | undefined;
  /**
   * Modules to load, now and at each boot: names, or maps by OS family.
   * @default []
   */
  readonly kernelModules?:
    | (
        | string
        | {
            readonly debian?: string | undefined;
            readonly rhel?: string | undefined;
            readonly suse?: string | undefined;
            readonly arch?: string | undefined;
            readonly alpine?: string | undefined;
            readonly default?: string | undefined;
          }
      )[]
    | undefined;
  /**
   * A privileged DaemonSet, or a playbook for you to run.
   * @default "daemonset"
   */
  readonly delivery?: 'daemonset' | 'ansible' | undefined;
  /**
   * Which Linux nodes. In a cluster with no workers, the control plane counts as workers.
   * @default "workers"
   */
  readonly nodes?: 'workers' | 'all' | undefined;
  /**
   * Of those, only the nodes with these labels.
   * @default {}
   */
  readonly nodeSelector?: Record<string, string> | undefined;
  /**
   * Cover tainted nodes too.
   * @default true
   */
  readonly tolerateTaints?: boolean | undefined;
  /**
   * The playbook's host pattern.
   * @default the selected nodes' names
   */
  readonly ansibleHosts?: string | undefined;
  /**
   * The DaemonSet's name. It must differ each time that the addon is used.
   * @default "node-packages"
   */
  readonly name?: string | undefined;
  /**
   * The DaemonSet's namespace. It is labelled privileged.
   * @default "node-packages"
   */
  readonly namespace?: string | undefined;
  /**
   * Any image with sh, nsenter and sleep.
   * @default "docker.io/library/alpine:3.22"
   */
  readonly image?: string | undefined;
}

/** OS packages, services and kernel modules on nodes, by DaemonSet or by Ansible. */
export class NodePackages extends Addon {
  static readonly definition: DefinitionSummary<Omit<NodePackagesProps, keyof CommonProps>> =
    DefinedNodePackages.definition;

  constructor(scope: Construct, id: string, props: NodePackagesProps) {
    super(scope, id, DefinedNodePackages.definition, props);
  }
}

/** The options of `Traefik`. */
export interface TraefikProps extends CommonProps {
  /**
   * Where to install it.
   * @default "traefik"
   */
  readonly namespace?: string | undefined;
  /**
   * TCP ports to expose beside web (80) and websecure (443), by name.
   * @default {}
   */
  readonly entryPoints?: Record<string, number> | undefined;
  /** Ports to open on the nodes although they seem to be in use there, such as 22 where SSH has moved. */
  readonly allowHostPorts?: number[] | undefined;
  /**
   * Pods to run.
   * @default 2
   */
  readonly replicas?: number | undefined;
  /**
   * Requests and limits.
   * @default requests of 100m and 128Mi
   */
  readonly resources?:
    | {
        readonly requests?: Record<string, number | string> | undefined;
        readonly limits?: Record<string, number | string> | undefined;
      }
    | undefined;
  /**
   * A Traefik v3 image.
   * @default traefik:v3.7.13
   */
  readonly image?: string | undefined;
  /**
   * The type of its Service.
   * @default LoadBalancer
   */
  readonly serviceType?: 'LoadBalancer' | 'NodePort' | 'ClusterIP' | undefined;
  /** Annotations for the Service, which a cloud load balancer may need. */
  readonly serviceAnnotations?: Record<string, string> | undefined;
  /**
   * Redirect web to websecure.
   * @default false
   */
  readonly httpsRedirect?: boolean | undefined;
  /**
   * The only namespaces in which Traefik reads routes and has permissions.
   * @default all
   */
  readonly watchedNamespaces?: string[] | undefined;
  /**
   * The built-in CRDs, which need no download, or Traefik's official ones, which validate more.
   * @default "built-in"
   */
  readonly crds?: 'built-in' | 'official' | undefined;
  /**
   * Mark the IngressClass as the default.
   * @default only if there is none
   */
  readonly defaultClass?: boolean | undefined;
}

/** The Traefik ingress controller: installs v3, or reuses the one that runs and adds entry points. */
export class Traefik extends Addon {
  static readonly definition: DefinitionSummary<Omit<TraefikProps, keyof CommonProps>> = DefinedTraefik.definition;
  /** The IngressClass that it serves. */
  declare readonly ingressClassName: string;
  /** The namespace that it runs in. */
  declare readonly namespace: string;

  constructor(scope: Construct, id: string, props?: TraefikProps) {
    super(scope, id, DefinedTraefik.definition, props);
  }
}
