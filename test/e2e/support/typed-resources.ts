// Declarations for the kubernetes provider's typed resources, as cdktf writes them: a single block has no list.

const labels = { app: 'shop' };
const expressions = [{ key: 'tier', operator: 'In', values: ['web', 'cache', 'queue'] }];
const selector = { match_labels: labels, match_expressions: expressions };
const items = [{ key: 'first', path: 'first.conf', mode: '0400' }];
const seLinux = { level: 's0', role: 'role', type: 'type', user: 'user' };
const ref = { name: 'credentials' };
const PEM = '-----BEGIN CERTIFICATE-----\nAAA1\n-----END CERTIFICATE-----\n';

/** The sources that both a pod and a PersistentVolume can have. */
const DISKS = {
  aws_elastic_block_store: { volume_id: 'vol-1', fs_type: 'xfs', partition: 2, read_only: true },
  azure_disk: { caching_mode: 'None', data_disk_uri: 'https://disks.invalid/1.vhd', disk_name: 'disk' },
  azure_file: { secret_name: 'azure', share_name: 'share', read_only: true },
  ceph_fs: { monitors: ['mon-c:6789', 'mon-a:6789', 'mon-b:6789'], path: '/data', user: 'ceph', secret_ref: ref },
  cinder: { volume_id: 'cinder-1', fs_type: 'xfs' },
  fc: { lun: 2, target_ww_ns: ['500a0982991b8dc5', '500a0981991b8dc4'], fs_type: 'xfs' },
  flex_volume: { driver: 'example/flex', options: { mount_mode: 'fast' }, secret_ref: ref },
  flocker: { dataset_name: 'dataset' },
  gce_persistent_disk: { pd_name: 'disk', partition: 2 },
  glusterfs: { endpoints_name: 'gluster', path: 'volume' },
  host_path: { path: '/var/log', type: 'Directory' },
  iscsi: { iqn: 'iqn.2001-04.com.example:disk1', target_portal: 'portal.invalid:3260', lun: 2 },
  nfs: { server: 'nfs.invalid', path: '/exports', read_only: true },
  photon_persistent_disk: { pd_id: 'photon-1' },
  quobyte: { registry: 'quobyte.invalid:7861', volume: 'volume', user: 'user', group: 'group' },
  rbd: { ceph_monitors: ['mon-b:6789', 'mon-a:6789'], rbd_image: 'image', rbd_pool: 'pool', rados_user: 'rados' },
  vsphere_volume: { volume_path: 'disks/1.vmdk' },
};

const smallClaim = { access_modes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
const claim = {
  access_modes: ['ReadWriteOnce', 'ReadOnlyMany'],
  resources: { requests: { storage: '1024Mi' }, limits: { storage: '2Gi' } },
  storage_class_name: 'fast',
  volume_mode: 'Block',
  selector,
};
const downward = [
  { path: 'labels', mode: '0440', field_ref: { field_path: 'metadata.labels' } },
  { path: 'name', field_ref: { api_version: 'v1', field_path: 'metadata.name' } },
];
const VOLUMES = {
  config_map: { name: 'settings', default_mode: '0755', optional: true, items },
  secret: { secret_name: 'tls', default_mode: '0440', items },
  empty_dir: { medium: 'Memory', size_limit: '1024Mi' },
  downward_api: { items: downward },
  persistent_volume_claim: { claim_name: 'data', read_only: true },
  csi: { driver: 'csi.example.com', volume_attributes: { secret_class: 'vault' }, node_publish_secret_ref: ref },
  ephemeral: { volume_claim_template: { metadata: { labels }, spec: claim } },
  projected: {
    default_mode: '0444',
    sources: [
      { config_map: [{ name: 'one', items }, { name: 'two' }], secret: [{ name: 'three', optional: true }] },
      { service_account_token: { path: 'token', audience: 'vault', expiration_seconds: 7200 } },
      {
        downward_api: {
          items: [{ path: 'cpu', resource_field_ref: { container_name: 'app', resource: 'limits.cpu' } }],
        },
      },
    ],
  },
};
const volumesOf = (sources: object) =>
  Object.entries(sources).map(([kind, source]) => ({ name: kind.replaceAll('_', '-'), [kind]: source }));

const smallContainer = { name: 'app', image: 'shop:1' };
const container = {
  ...smallContainer,
  image_pull_policy: 'Always',
  command: ['serve'],
  args: ['--port', '8080', ''],
  working_dir: '/srv',
  stdin: true,
  tty: true,
  termination_message_policy: 'FallbackToLogsOnError',
  env: [
    { name: 'PORT', value: '8080' },
    { name: 'EMPTY', value: '' },
    { name: 'POD', value_from: { field_ref: { field_path: 'metadata.name' } } },
    { name: 'CPU', value_from: { resource_field_ref: { resource: 'limits.cpu' } } },
    { name: 'MEMORY', value_from: { resource_field_ref: { resource: 'limits.memory', divisor: '1Mi' } } },
    { name: 'MODE', value_from: { config_map_key_ref: { name: 'settings', key: 'mode', optional: true } } },
    { name: 'LOGIN', value_from: { secret_key_ref: { name: 'tls', key: 'login' } } },
  ],
  env_from: [{ prefix: 'app', config_map_ref: { name: 'settings' } }, { secret_ref: { name: 'tls', optional: true } }],
  port: [
    { name: 'http', container_port: 8080, host_port: 8080, host_ip: '127.0.0.1' },
    { container_port: 53, protocol: 'UDP' },
  ],
  resources: { limits: { cpu: '0.5', memory: '1024Mi' }, requests: { cpu: '250m', 'ephemeral-storage': '1e6' } },
  liveness_probe: {
    http_get: { path: '/healthz', port: '8080', scheme: 'HTTPS', http_header: [{ name: 'probe', value: '1' }] },
    initial_delay_seconds: 5,
    failure_threshold: 6,
  },
  readiness_probe: { tcp_socket: [{ port: 'http' }], period_seconds: 4, success_threshold: 2, timeout_seconds: 3 },
  startup_probe: { grpc: [{ port: 9090, service: 'health' }] },
  lifecycle: {
    post_start: [{ exec: { command: ['warm'] } }],
    pre_stop: [{ http_get: { path: '/quit', port: 'http' } }],
  },
  security_context: {
    allow_privilege_escalation: false,
    read_only_root_filesystem: true,
    run_as_user: '0',
    run_as_group: '2000',
    capabilities: { add: ['NET_BIND_SERVICE'], drop: ['ALL'] },
    se_linux_options: seLinux,
    seccomp_profile: { type: 'Localhost', localhost_profile: 'profile' },
  },
  volume_mount: [
    { name: 'config-map', mount_path: '/etc/shop', read_only: true, sub_path: 'first.conf' },
    { name: 'scratch', mount_path: '/tmp', mount_propagation: 'HostToContainer' },
  ],
  volume_device: [{ name: 'ephemeral', device_path: '/dev/data' }],
};

const nodeTerm = { match_expressions: expressions };
const podTerm = { topology_key: 'zone', label_selector: [selector], namespaces: ['shop', 'bank', 'mail'] };
const smallPod = { container: [smallContainer] };
const pod = {
  container: [container, { name: 'sidecar', image: 'proxy:1', security_context: { run_as_non_root: true } }],
  init_container: [{ name: 'migrate', image: 'shop:1', args: ['migrate'] }],
  volume: [...volumesOf(VOLUMES), { name: 'scratch', empty_dir: {} }, { name: 'plain', config_map: { name: 'plain' } }],
  automount_service_account_token: false,
  enable_service_links: false,
  service_account_name: 'default',
  dns_policy: 'None',
  dns_config: {
    nameservers: ['127.0.0.53'],
    searches: ['svc'],
    option: [{ name: 'ndots', value: '2' }, { name: 'edns' }],
  },
  host_aliases: [{ ip: '127.0.0.2', hostnames: ['db'] }],
  host_ipc: true,
  hostname: 'shop',
  subdomain: 'pods',
  image_pull_secrets: [ref],
  node_selector: { node_pool: 'main' },
  os: { name: 'linux' },
  readiness_gate: [{ condition_type: 'example.com/ready' }],
  scheduler_name: 'other',
  share_process_namespace: true,
  termination_grace_period_seconds: 45,
  security_context: {
    fs_group: '3000',
    fs_group_change_policy: 'OnRootMismatch',
    run_as_user: '1000',
    supplemental_groups: [30, 4, 2000],
    seccomp_profile: { type: 'RuntimeDefault' },
    sysctl: [{ name: 'net.core.somaxconn', value: '1024' }],
  },
  toleration: [
    { key: 'dedicated', value: 'shop', effect: 'NoSchedule' },
    { key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', toleration_seconds: '0' },
  ],
  topology_spread_constraint: [
    { topology_key: 'zone', max_skew: 2, min_domains: 3, label_selector: [selector], match_label_keys: ['track'] },
  ],
  affinity: {
    node_affinity: {
      required_during_scheduling_ignored_during_execution: { node_selector_term: [nodeTerm] },
      preferred_during_scheduling_ignored_during_execution: [{ weight: 10, preference: nodeTerm }],
    },
    pod_affinity: { required_during_scheduling_ignored_during_execution: [podTerm] },
    pod_anti_affinity: {
      preferred_during_scheduling_ignored_during_execution: [{ weight: 50, pod_affinity_term: podTerm }],
    },
  },
};

const template = (spec: object) => ({ metadata: { labels: { ...labels, tier: 'web' } }, spec });
const smallWorkload = { selector: { match_labels: labels }, template: template(smallPod) };
const workload = { selector, template: template(pod), min_ready_seconds: 5, revision_history_limit: 3 };
const rolled = (...specs: object[]) => specs.map((spec) => ({ spec, wait_for_rollout: false }));
const specs = (...all: object[]) => all.map((spec) => ({ spec }));

const smallJob = { template: { metadata: {}, spec: { ...smallPod, restart_policy: 'Never' } } };
const job = {
  template: template({ ...pod, restart_policy: 'Never', active_deadline_seconds: 60 }),
  active_deadline_seconds: 600,
  backoff_limit: 0,
  completions: 4,
  parallelism: 2,
  ttl_seconds_after_finished: '3600',
  pod_failure_policy: {
    rule: [{ action: 'FailJob', on_exit_codes: { container_name: 'app', operator: 'In', values: [3, 42] } }],
  },
};

const scaled = { max_replicas: 5, scale_target_ref: { api_version: 'apps/v1', kind: 'Deployment', name: 'absent' } };
const scaling = {
  select_policy: 'Min',
  stabilization_window_seconds: 60,
  policy: [{ type: 'Pods', value: 2, period_seconds: 30 }],
};
const metric = { name: 'requests', selector: [{ match_labels: labels }] };
const average = { type: 'AverageValue', average_value: '0.5' };

const webhook = {
  name: 'check.example.com',
  admission_review_versions: ['v1'],
  side_effects: 'None',
  client_config: { url: 'https://127.0.0.1:1/check' },
};
const widgets = {
  api_groups: ['example.com'],
  api_versions: ['v1'],
  operations: ['CREATE'],
  resources: ['widgets', 'gadgets'],
};
const webhooks = (more: object) => [
  { webhook: [webhook] },
  {
    webhook: [
      {
        ...webhook,
        ...more,
        client_config: {
          ca_bundle: PEM,
          service: { name: 'absent', namespace: 'default', path: '/check', port: 8443 },
        },
        failure_policy: 'Ignore',
        match_policy: 'Exact',
        timeout_seconds: 5,
        namespace_selector: selector,
        object_selector: { match_labels: labels },
        rule: [{ ...widgets, scope: 'Namespaced' }],
      },
    ],
  },
];

const smallRule = { api_groups: [''], resources: ['pods'], verbs: ['get'] };
const rule = {
  api_groups: ['apps', '', 'batch'],
  resources: ['jobs', 'pods', 'deployments'],
  resource_names: ['web', 'cache'],
  verbs: ['watch', 'get', 'list', 'patch'],
};
const bindings = (kind: string) => {
  const role_ref = { api_group: 'rbac.authorization.k8s.io', kind, name: 'absent' };
  const people = [
    { kind: 'User', name: 'someone', api_group: 'rbac.authorization.k8s.io' },
    { kind: 'Group', name: 'operators' },
  ];
  return [
    { role_ref, subject: [{ kind: 'ServiceAccount', name: 'shop' }] },
    { role_ref, subject: [...people, { kind: 'ServiceAccount', name: 'shop', namespace: 'kube-system' }] },
  ];
};

const backend = (port: object) => ({ service: { name: 'shop', port } });
const peers = [
  { ip_block: { cidr: '192.0.2.0/24', except: ['192.0.2.128/32'] } },
  { namespace_selector: {}, pod_selector: selector },
];
const volume = (source: object) => ({
  access_modes: ['ReadWriteOnce'],
  capacity: { storage: '5120Mi' },
  persistent_volume_source: source,
});

/** By type, without "kubernetes_" and a version that does not change its arguments: a minimal one, then richer ones. */
export const DECLARATIONS: Record<string, any[]> = {
  api_service: specs(
    { version: 'v1', group_priority_minimum: 100, version_priority: 10 },
    {
      version: 'v1',
      group_priority_minimum: 100,
      version_priority: 10,
      ca_bundle: PEM,
      service: { name: 'absent', namespace: 'default', port: 8443 },
    },
  ),
  cluster_role: [
    { rule: [smallRule] },
    { rule: [rule, { non_resource_urls: ['/metrics'], verbs: ['get'] }] },
    { aggregation_rule: { cluster_role_selectors: [selector] } },
  ],
  cluster_role_binding: bindings('ClusterRole'),
  config_map: [
    { data: { key: 'value' } },
    { data: { log_level: 'info', id: '7', empty: '', count: 3 }, binary_data: { raw_bytes: '/wAB' }, immutable: true },
  ],
  cron_job: specs(
    { schedule: '5 * * * *', job_template: { metadata: {}, spec: smallJob } },
    {
      schedule: '5 4 * * *',
      timezone: 'Etc/UTC',
      suspend: true,
      concurrency_policy: 'Forbid',
      starting_deadline_seconds: 30,
      failed_jobs_history_limit: 4,
      successful_jobs_history_limit: 0,
      job_template: { metadata: { labels }, spec: job },
    },
  ),
  csi_driver: specs(
    { attach_required: false },
    { attach_required: true, pod_info_on_mount: true, volume_lifecycle_modes: ['Persistent', 'Ephemeral'] },
  ),
  daemon_set: rolled(smallWorkload, {
    ...workload,
    strategy: { type: 'RollingUpdate', rolling_update: { max_unavailable: '20%' } },
  }),
  deployment: rolled(
    smallWorkload,
    {
      ...workload,
      replicas: '3',
      paused: true,
      progress_deadline_seconds: 300,
      strategy: { rolling_update: { max_surge: '2', max_unavailable: '0' } },
    },
    { ...smallWorkload, strategy: { type: 'Recreate' }, template: template({ ...smallPod, volume: volumesOf(DISKS) }) },
  ),
  endpoint_slice: [
    { address_type: 'IPv4', endpoint: [{ addresses: ['192.0.2.1'] }], port: [{ port: '80', app_protocol: 'http' }] },
    {
      address_type: 'IPv4',
      endpoint: [
        {
          addresses: ['192.0.2.2'],
          hostname: 'one',
          node_name: 'node',
          zone: 'west',
          condition: { ready: true, serving: true },
          target_ref: { name: 'pod', namespace: 'shop' },
        },
      ],
      port: [{ name: 'dns', port: '53', protocol: 'UDP', app_protocol: 'dns' }],
    },
  ],
  endpoints: [
    { subset: [{ address: [{ ip: '192.0.2.1' }] }] },
    {
      subset: [
        {
          address: [
            { ip: '192.0.2.13', hostname: 'three' },
            { ip: '192.0.2.21' },
            { ip: '192.0.2.32', node_name: 'node' },
          ],
          not_ready_address: [{ ip: '192.0.2.44' }],
          port: [
            { name: 'web', port: 80 },
            { name: 'dns', port: 53, protocol: 'UDP' },
          ],
        },
        { address: [{ ip: '192.0.2.55' }], port: [{ port: 443 }] },
      ],
    },
  ],
  horizontal_pod_autoscaler: specs(scaled, { ...scaled, min_replicas: 2, target_cpu_utilization_percentage: 60 }),
  horizontal_pod_autoscaler_v2: specs(scaled, {
    ...scaled,
    behavior: { scale_up: [scaling], scale_down: [scaling] },
    metric: [
      { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', average_utilization: 70 } } },
      { type: 'ContainerResource', container_resource: { name: 'memory', container: 'app', target: average } },
      { type: 'Pods', pods: { metric, target: average } },
      { type: 'External', external: { metric, target: { type: 'Value', value: '2000' } } },
      {
        type: 'Object',
        object: { metric, target: average, described_object: { api_version: 'v1', kind: 'Service', name: 'shop' } },
      },
    ],
  }),
  ingress: specs(
    { default_backend: backend({ number: 80 }) },
    {
      ingress_class_name: 'public',
      tls: [{ hosts: ['shop.example.com'], secret_name: 'tls' }],
      rule: [
        {
          host: 'shop.example.com',
          http: {
            path: [
              { path: '/api', path_type: 'Prefix', backend: backend({ name: 'http' }) },
              { path: '/files', backend: { resource: { api_group: 'example.com', kind: 'Bucket', name: 'files' } } },
            ],
          },
        },
      ],
    },
  ),
  ingress_class: specs(
    { controller: 'example.com/ingress' },
    {
      controller: 'example.com/ingress',
      parameters: [
        { api_group: 'example.com', kind: 'Settings', name: 'public', scope: 'Namespace', namespace: 'shop' },
      ],
    },
  ),
  job: specs(smallJob, job).map((one) => ({ ...one, wait_for_completion: false })),
  limit_range: specs(
    { limit: [{ type: 'Pod', max: { cpu: '64' } }] },
    {
      limit: [
        {
          type: 'Container',
          default: { cpu: '0.5' },
          default_request: { cpu: '0.1' },
          max_limit_request_ratio: { cpu: '10' },
        },
        { type: 'PersistentVolumeClaim', min: { storage: '1024Ki' } },
      ],
    },
  ),
  mutating_webhook_configuration: webhooks({ reinvocation_policy: 'IfNeeded' }),
  namespace: [{ metadata: { labels } }, { wait_for_default_service_account: true }],
  network_policy: specs(
    { pod_selector: { match_labels: labels }, policy_types: ['Ingress'] },
    {
      pod_selector: selector,
      policy_types: ['Ingress', 'Egress'],
      ingress: [{ from: peers, ports: [{ port: 'http' }, { port: '8000', end_port: 8100 }] }, {}],
      egress: [{ to: peers, ports: [{ port: '53', protocol: 'UDP' }] }],
    },
  ),
  persistent_volume: specs(
    volume({ host_path: { path: '/data' } }),
    {
      ...volume({
        csi: {
          driver: 'csi.example.com',
          volume_handle: 'vol-1',
          node_stage_secret_ref: { ...ref, namespace: 'shop' },
        },
      }),
      access_modes: ['ReadWriteMany', 'ReadWriteOnce', 'ReadOnlyMany'],
      mount_options: ['noatime', 'hard', 'nosuid'],
      persistent_volume_reclaim_policy: 'Delete',
      storage_class_name: 'slow',
      claim_ref: { name: 'absent', namespace: 'shop' },
      node_affinity: { required: { node_selector_term: [nodeTerm] } },
    },
    volume({ rbd: { ...DISKS.rbd, secret_ref: { ...ref, namespace: 'shop' } } }),
  ),
  persistent_volume_claim: specs({ ...smallClaim, storage_class_name: 'absent' }, claim).map((one) => ({
    ...one,
    wait_until_bound: false,
  })),
  pod: specs(smallPod, pod).map((one) => ({ ...one, target_state: ['Pending'] })),
  pod_disruption_budget: specs(
    { selector: { match_labels: labels }, min_available: '1' },
    { selector, max_unavailable: '25%' },
  ),
  priority_class: [{ value: 100 }, { value: 2000, description: 'urgent', preemption_policy: 'Never' }],
  replication_controller: specs(
    { selector: labels, replicas: 0, template: template(smallPod) },
    { selector: labels, replicas: 0, min_ready_seconds: 5, template: template(pod) },
  ),
  resource_quota: specs(
    { hard: { pods: '100' } },
    { hard: { 'limits.memory': '64Gi', pods: '50' }, scopes: ['NotTerminating', 'NotBestEffort'] },
    {
      hard: { pods: '50' },
      scope_selector: {
        match_expression: [{ scope_name: 'PriorityClass', operator: 'In', values: ['low', 'high', 'mid'] }],
      },
    },
  ),
  role: [{ rule: [smallRule] }, { rule: [rule, smallRule] }],
  role_binding: bindings('Role'),
  runtime_class: [{ handler: 'runc' }, { handler: 'kata' }],
  secret: [
    { data: { user_name: 'someone' } },
    { data: { greeting: 'grüß dich' }, binary_data: { raw_bytes: '/wAB' }, type: 'example.com/login', immutable: true },
  ],
  service: specs(
    { port: [{ port: 80 }] },
    {
      type: 'LoadBalancer',
      selector: { app_name: 'shop' },
      allocate_load_balancer_node_ports: false,
      external_ips: ['192.0.2.19', '192.0.2.21', '192.0.2.35'],
      external_traffic_policy: 'Local',
      internal_traffic_policy: 'Local',
      ip_families: ['IPv4'],
      load_balancer_class: 'example.com/balancer',
      load_balancer_ip: '192.0.2.7',
      load_balancer_source_ranges: ['198.51.100.0/32', '192.0.2.0/32'],
      publish_not_ready_addresses: true,
      session_affinity: 'ClientIP',
      session_affinity_config: { client_ip: { timeout_seconds: 600 } },
      port: [
        { name: 'web', port: 80, target_port: 'http', app_protocol: 'http' },
        { name: 'dns', port: 53, target_port: '5353', protocol: 'UDP' },
      ],
    },
    { cluster_ip: 'None', selector: labels },
    { type: 'ExternalName', external_name: 'db.example.com' },
  ).map((one) => ({ ...one, wait_for_load_balancer: false })),
  service_account: [
    { metadata: { labels } },
    {
      automount_service_account_token: false,
      image_pull_secret: [{ name: 'west' }, { name: 'east' }, { name: 'north' }],
      secret: [{ name: 'one' }, { name: 'two' }],
    },
  ],
  stateful_set: rolled(
    { ...smallWorkload, service_name: 'shop' },
    {
      ...workload,
      service_name: 'shop',
      replicas: '2',
      pod_management_policy: 'Parallel',
      persistent_volume_claim_retention_policy: [{ when_deleted: 'Delete' }],
      update_strategy: [{ type: 'RollingUpdate', rolling_update: [{ partition: 2 }] }],
      volume_claim_template: [
        { metadata: { name: 'data', labels }, spec: claim },
        { metadata: { name: 'logs' }, spec: smallClaim },
      ],
    },
  ),
  storage_class: [
    { storage_provisioner: 'example.com/disk' },
    {
      storage_provisioner: 'example.com/disk',
      parameters: { fs_type: 'xfs', iopsPerGB: '10' },
      reclaim_policy: 'Retain',
      volume_binding_mode: 'WaitForFirstConsumer',
      allow_volume_expansion: false,
      mount_options: ['noatime', 'hard', 'nosuid'],
      allowed_topologies: { match_label_expressions: [{ key: 'zone', values: ['west', 'east', 'north'] }] },
    },
  ],
  validating_admission_policy: specs(
    {
      failure_policy: 'Fail',
      audit_annotations: [{ key: 'seen', value_expression: "'1'" }],
      match_constraints: { resource_rules: [widgets] },
    },
    {
      failure_policy: 'Ignore',
      audit_annotations: [{ key: 'seen', value_expression: "'1'" }],
      match_conditions: [{ name: 'always', expression: '1 < 5' }],
      match_constraints: {
        match_policy: 'Exact',
        resource_rules: [widgets],
        exclude_resource_rules: [{ ...widgets, resource_names: ['spare'] }],
        namespace_selector: { match_labels: labels },
        object_selector: { label_selector: { match_labels: labels } },
      },
      param_kind: { api_version: 'v1', kind: 'ConfigMap' },
      variables: [{ name: 'most', expression: '5' }],
      validations: [{ expression: 'variables.most > 1', message: 'refused', reason: 'Invalid' }],
    },
  ),
  validating_webhook_configuration: webhooks({}),
};

const twin = (type: string, body: object, apiVersion: string, kind: string, fields: object) => ({
  type: `kubernetes_${type}_v1`,
  body,
  object: { apiVersion, kind, metadata: { name: 'by-kubectl', namespace: 'default' }, ...fields },
});
const plainPod = {
  container: [
    {
      ...smallContainer,
      env: [{ name: 'CPU', value_from: { resource_field_ref: { resource: 'limits.cpu' } } }],
      security_context: { run_as_user: 1000 },
      liveness_probe: { http_get: { port: 8080 } },
      volume_mount: [{ name: 'settings', mount_path: '/etc/shop' }],
    },
  ],
  toleration: [{ key: 'dedicated', value: 'shop' }],
  volume: [{ name: 'settings', config_map: { name: 'settings' } }],
};
const plainPodSpec = {
  containers: [
    {
      ...smallContainer,
      env: [{ name: 'CPU', valueFrom: { resourceFieldRef: { resource: 'limits.cpu' } } }],
      securityContext: { runAsUser: 1000 },
      livenessProbe: { httpGet: { port: 8080 } },
      volumeMounts: [{ name: 'settings', mountPath: '/etc/shop' }],
    },
  ],
  tolerations: plainPod.toleration,
  volumes: [{ name: 'settings', configMap: { name: 'settings' } }],
};
const plainWorkload = { selector: { match_labels: labels }, template: template(plainPod) };
const plainWorkloadSpec = { selector: { matchLabels: labels }, template: template(plainPodSpec) };
const RBAC = 'rbac.authorization.k8s.io';

/** The same object as a resource and as a manifest, each of which leaves out all that it may. */
export const MADE_WITH_KUBECTL = [
  twin('deployment', { spec: plainWorkload }, 'apps/v1', 'Deployment', { spec: plainWorkloadSpec }),
  twin('daemon_set', { spec: plainWorkload }, 'apps/v1', 'DaemonSet', { spec: plainWorkloadSpec }),
  twin(
    'stateful_set',
    {
      spec: {
        ...plainWorkload,
        service_name: 'shop',
        volume_claim_template: [{ metadata: { name: 'data' }, spec: smallClaim }],
      },
    },
    'apps/v1',
    'StatefulSet',
    {
      spec: {
        ...plainWorkloadSpec,
        serviceName: 'shop',
        volumeClaimTemplates: [
          {
            metadata: { name: 'data' },
            spec: { accessModes: smallClaim.access_modes, resources: smallClaim.resources },
          },
        ],
      },
    },
  ),
  twin('cron_job', DECLARATIONS.cron_job![0], 'batch/v1', 'CronJob', {
    spec: {
      schedule: '5 * * * *',
      jobTemplate: { spec: { template: { spec: { containers: [smallContainer], restartPolicy: 'Never' } } } },
    },
  }),
  twin('job', { spec: smallJob }, 'batch/v1', 'Job', {
    spec: { template: { spec: { containers: [smallContainer], restartPolicy: 'Never' } } },
  }),
  twin('service', { spec: { port: [{ port: 80 }] } }, 'v1', 'Service', { spec: { ports: [{ port: 80 }] } }),
  twin('service_account', {}, 'v1', 'ServiceAccount', {}),
  twin('role', { rule: [rule] }, `${RBAC}/v1`, 'Role', {
    rules: [
      { apiGroups: rule.api_groups, resources: rule.resources, resourceNames: rule.resource_names, verbs: rule.verbs },
    ],
  }),
  twin('role_binding', bindings('Role')[1]!, `${RBAC}/v1`, 'RoleBinding', {
    roleRef: { apiGroup: RBAC, kind: 'Role', name: 'absent' },
    subjects: [
      { kind: 'User', name: 'someone' },
      { kind: 'Group', name: 'operators' },
      { kind: 'ServiceAccount', name: 'shop', namespace: 'kube-system' },
    ],
  }),
];
