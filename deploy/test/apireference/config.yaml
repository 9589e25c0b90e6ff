# Settings with which make generate has crd-ref-docs write docs/reference/api.md from shared/api.
# https://github.com/elastic/crd-ref-docs/blob/v0.3.0/README.md
processor:
  ignoreTypes: ["List$"]
  ignoreFields: ["TypeMeta$"]
  # This version has the same schema as v1beta1.
  ignoreGroupVersions: [apps.kruise.io/v1alpha1]
render:
  kubernetesVersion: "1.34"
