import type { Pin } from '../../addon';

export const GROUP = 'gateway.networking.k8s.io';
/** The annotation that says which release a CRD is from. */
export const BUNDLE_VERSION = `${GROUP}/bundle-version`;

export const VERSIONS = ['v1.6.1', 'v1.2.1'] as const;
export type Version = (typeof VERSIONS)[number];
export const DEFAULT_VERSION: Version = 'v1.6.1';

interface Release {
  /** The oldest Kubernetes that compiles its validation rules. */
  readonly kubernetes: string;
  /** The sha256 of each CRD's file, by plural. */
  readonly crds: Readonly<Record<string, string>>;
  /** The sha256 of the safe-upgrades policy's file. */
  readonly policy?: string;
}

/** The standard channel. */
export const RELEASES: Readonly<Record<Version, Release>> = {
  'v1.6.1': {
    // TLSRoute calls the CEL function isIP.
    kubernetes: '1.31',
    crds: {
      backendtlspolicies: '0d48c9e4b53dd9510cf615b9b1192d9d7afb07a1cc0498c9515627cb1c075419',
      gatewayclasses: '53710048ba26f8620eed59d5e51b157ecf040daf5c6eef31a4b991e0808c4be5',
      gateways: '25b885f5870b8fff1ae82efa2628b2761cef3745900c2aecf8fb76629a01255a',
      grpcroutes: '53a8d029da8f07e55d3fa58a5cf6de5950dab19fbb8d6a8082fb5e51ca5ef6fc',
      httproutes: 'a424a0d6c953b162e71d1d97bb7e75012d8f1ac264e7274f2763d1b96ab39852',
      listenersets: 'bf4d4b02564999b2558b96e31465129895db9b3a8adfb90adb9c80eac52a3a70',
      referencegrants: '8c645e9333cfa67790cc2a53e0c00076f88b2bd4230d2b49688c78bc34f9b2c3',
      tcproutes: 'd5104d0cf30e924f5e3c9e2e76abd46876401c34ca33b9e79321523eee78c7f6',
      tlsroutes: 'bb8b67926e5d9652cbfd2e19063b7c1d9e78806c9dd671608f57baef2f2e3bbb',
      udproutes: '4b80684c2bf8ef4b0a2a3ab45164ac9f96258fc69912645ff50ced595b0aa6de',
    },
    policy: 'afb0ea1b3cc2e9344d93b0926fbe741aeb48ab4439f9f7b4b77b9ac94faf6c2e',
  },
  'v1.2.1': {
    kubernetes: '1.25',
    crds: {
      gatewayclasses: 'f0dcbdd9fb49b4562dad27ceec96078b3846611708464120598949cd2ab1e765',
      gateways: '9aea7ae080dfe9c25a814d3d14eed28f335d28de3cbdc00a0351e0e99cb3bf06',
      grpcroutes: '8a705983343eabcb72c5bbfc2c090eed87b46763e2f6c67bd6b45552fcd5cc94',
      httproutes: 'db36230a2f54ca3f1733bebc9d303d4db16c958856bf2be941a2c6269b872014',
      referencegrants: 'd22a9164ae9ec443438dd3aaca7fb056d3264d76c880d949a1e6b2661ecb4234',
    },
  },
};

export function pinOf(version: Version, file: string, sha256: string): Pin {
  const folder = `https://raw.githubusercontent.com/kubernetes-sigs/gateway-api/${version}/config/crd/standard`;
  return { url: `${folder}/${GROUP}_${file}.yaml`, sha256 };
}
