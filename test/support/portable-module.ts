import { widgetCrd } from './objects';

/** A root module with each way of naming and repeating a resource. */
export const PORTABLE_MODULE = {
  'main.tf': `
provider "kubernetes" {}
provider "kubernetes" { alias = "other" }
variable "team" { default = "shop" }
locals { prefix = "\${var.team}-app" }

module "base" {
  source    = "./base"
  namespace = var.team
}

module "app" {
  for_each   = toset(["a", "b"]) # two calls
  source     = "./app"
  providers  = { kubernetes = kubernetes.other }
  name       = "\${local.prefix}-\${each.key}"
  namespace  = module.base.namespace
  depends_on = [module.base]
}

output "crd" { value = module.base.crd }
`,
  'base/crd.yaml': widgetCrd(),
  'base/main.tf': `
variable "namespace" { type = string }

resource "kubernetes_namespace_v1" "main" {
  metadata {
    name   = var.namespace
    labels = { ours = "yes" }
  }
}

resource "kubernetes_manifest" "crd" {
  manifest = yamldecode(file("\${path.module}/crd.yaml"))
}

output "namespace" { value = kubernetes_namespace_v1.main.metadata[0].name }
output "crd" { value = kubernetes_manifest.crd.object.metadata.name }
`,
  'app/main.tf': `
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
variable "name" {}
variable "namespace" {}

resource "kubernetes_manifest" "map" {
  for_each = { x = "1" }
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "\${var.name}-\${each.key}", namespace = var.namespace }
    data       = { key = each.value }
  }
  field_manager { name = "custom" }
}

resource "kubernetes_config_map_v1" "typed" {
  count = 1
  metadata {
    name      = "\${var.name}-\${count.index}"
    namespace = var.namespace
  }
  data = { key = "ours" }
}

resource "kubernetes_role_v1" "reader" {
  metadata {
    name      = var.name
    namespace = var.namespace
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}
`,
};
