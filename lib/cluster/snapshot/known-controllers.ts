// Controllers and drivers that have no addon here. An addon brings its own, in its `knowledge`.

/** By an IngressClass's `spec.controller`: the image that the controller's own chart runs. */
export const INGRESS_CONTROLLER_IMAGES: ReadonlyMap<string, RegExp> = new Map([
  ['k8s.io/ingress-nginx', /ingress-nginx|nginx-ingress/],
  ['nginx.org/ingress-controller', /nginx(-plus)?-ingress/],
  ['ingress.k8s.aws/alb', /aws-load-balancer-controller$/],
  ['projectcontour.io/ingress-controller', /contour$/],
  ['ingress-controllers.konghq.com/kong', /kubernetes-ingress-controller$/],
  ['cilium.io/ingress-controller', /cilium/],
]);

/** The same, by a GatewayClass's `spec.controllerName`. */
export const GATEWAY_CONTROLLER_IMAGES: ReadonlyMap<string, RegExp> = new Map([
  ['gateway.envoyproxy.io/gatewayclass-controller', /envoyproxy\/gateway$/],
  ['traefik.io/gateway-controller', /(^|[-/])traefik$/],
]);

/** These run on the provider's side, where no workload shows them. */
export const HOSTED_INGRESS_CONTROLLERS: readonly string[] = ['eks.amazonaws.com/alb', 'openshift.io/ingress-to-route'];

/** Kubernetes forwards these in-tree provisioners to CSI drivers (CSI migration), and without the driver they do nothing. */
export const MIGRATED_PROVISIONERS: ReadonlyMap<string, string> = new Map([
  ['kubernetes.io/aws-ebs', 'ebs.csi.aws.com'],
  ['kubernetes.io/gce-pd', 'pd.csi.storage.gke.io'],
  ['kubernetes.io/azure-disk', 'disk.csi.azure.com'],
  ['kubernetes.io/azure-file', 'file.csi.azure.com'],
  ['kubernetes.io/cinder', 'cinder.csi.openstack.org'],
  ['kubernetes.io/vsphere-volume', 'csi.vsphere.vmware.com'],
]);

/** By a StorageClass's provisioner: the image that shows that it runs. */
export const STORAGE_DRIVER_IMAGES: ReadonlyMap<string, RegExp> = new Map([
  ['rancher.io/local-path', /local-path-provisioner$/],
]);

/** Drivers on the provider's side, each with the node label that shows that it is switched on. */
export const HOSTED_STORAGE_DRIVERS: ReadonlyMap<string, { readonly label: string; readonly value: string }> = new Map([
  ['ebs.csi.eks.amazonaws.com', { label: 'eks.amazonaws.com/compute-type', value: 'auto' }],
]);

/** Load balancers that run in the cluster, each with the distribution that ships it. */
export const SHIPPED_LOAD_BALANCERS = [
  { provider: "k3s's ServiceLB", implementation: 'servicelb', image: /klipper-lb$/, distribution: 'k3s' },
] as const;
