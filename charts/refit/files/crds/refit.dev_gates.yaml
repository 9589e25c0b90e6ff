---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: gates.refit.dev
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: Gate
    listKind: GateList
    plural: gates
    singular: gate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.steps
      name: Steps
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Gate is a reusable policy that lets a candidate revision reach more pods step by step, and rejects it if a check
          fails.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: GateSpec says how many pods may run a candidate at each step,
              and what is checked. Pod health is always checked.
            properties:
              alerts:
                description: Alerts say whom to tell about a run.
                items:
                  description: Alert sends a rollout's alerts to one AlertProvider.
                  properties:
                    name:
                      description: Name identifies this entry.
                      maxLength: 253
                      minLength: 1
                      type: string
                    providerRef:
                      description: ProviderRef names the AlertProvider.
                      properties:
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: |-
                            Namespace defaults to that of the object that refers to it. Any other must be Refit's own, or be listed in
                            canary-analyzer's --shared-namespaces.
                          maxLength: 63
                          type: string
                      required:
                      - name
                      type: object
                    severity:
                      description: 'Severity is the lowest severity that is sent.
                        Default: info.'
                      enum:
                      - ""
                      - info
                      - warn
                      - error
                      type: string
                  required:
                  - name
                  - providerRef
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              checks:
                description: Checks judge the candidate by its metrics.
                items:
                  description: Check is one test of a candidate. It has either Compare
                    or TemplateRef.
                  properties:
                    compare:
                      description: Compare compares the candidate pods' share of bad
                        requests with that of the stable pods.
                      properties:
                        above:
                          description: |-
                            Above is the bucket edge above which a request is bad: a duration, or a number in quotes in the histogram's own
                            unit.
                          maxLength: 32
                          type: string
                        bad:
                          description: Bad is a series selector for counters of failed
                            requests.
                          maxLength: 2048
                          type: string
                        histogram:
                          description: Histogram is a series selector for a classic
                            histogram, without _bucket.
                          maxLength: 2048
                          type: string
                        negligible:
                          description: |-
                            Negligible is a share of bad requests below which the candidate passes, whatever the stable pods
                            have. Zero turns that off. Default: 0.001.
                          maximum: 0.5
                          minimum: 0
                          type: number
                        tolerance:
                          description: |-
                            Tolerance is how many times the stable pods' share of bad requests the candidate may have without failing. The check
                            passes once the candidate is shown to have less than twice that. Default: 1.5.
                          maximum: 100
                          minimum: 1
                          type: number
                        total:
                          description: Total is a series selector for counters of
                            all requests.
                          maxLength: 2048
                          type: string
                      type: object
                    name:
                      description: Name identifies the check in messages and in the
                        GateRun.
                      maxLength: 63
                      minLength: 1
                      type: string
                    templateRef:
                      description: TemplateRef names a MetricTemplate whose value
                        has to stay within ThresholdRange.
                      properties:
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: |-
                            Namespace defaults to that of the object that refers to it. Any other must be Refit's own, or be listed in
                            canary-analyzer's --shared-namespaces.
                          maxLength: 63
                          type: string
                      required:
                      - name
                      type: object
                    templateVariables:
                      additionalProperties:
                        type: string
                      description: TemplateVariables are the values of the variables
                        in the MetricTemplate's query.
                      maxProperties: 32
                      type: object
                    thresholdRange:
                      description: ThresholdRange is the range that the MetricTemplate's
                        value must be in, limits included.
                      properties:
                        max:
                          description: Max is the highest value that passes.
                          type: number
                        min:
                          description: Min is the lowest value that passes.
                          type: number
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              deadline:
                description: 'Deadline is how long a step waits for inconclusive checks,
                  after its soak time. Default: 30m.'
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              interval:
                description: 'Interval is the length of the windows in which checks
                  measure. Default: 30s.'
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              onInconclusive:
                description: 'OnInconclusive says what happens at the deadline. Default:
                  Hold.'
                enum:
                - Hold
                - Proceed
                - RollBack
                type: string
              readyTimeout:
                description: 'ReadyTimeout is how long a candidate pod may stay unready
                  before the run fails. Default: 5m.'
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
              steps:
                description: Steps are taken in order. After the last step, every
                  pod gets the candidate.
                items:
                  description: GateStep is one step of a Gate.
                  properties:
                    approval:
                      description: Approval keeps the step from ending until someone
                        approves it.
                      type: boolean
                    hold:
                      description: 'Hold is the soak time: how long the step lasts
                        at least, once its pods are all ready. Default: 0s.'
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                      type: string
                    namespaceSelector:
                      description: NamespaceSelector picks the step's new candidate
                        pods from some namespaces only. Pods then counts within those.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    pods:
                      anyOf:
                      - type: integer
                      - type: string
                      description: 'Pods is how many pods run the candidate in this
                        step: a count, or a percentage rounded up.'
                      maxLength: 8
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations:
                      - message: must be from 1 to 1000000, or a percentage
                        rule: type(self) == string || (self >= 1 && self <= 1000000)
                  required:
                  - pods
                  type: object
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              warmup:
                description: 'Warmup is how long checks ignore a pod''s requests after
                  the pod becomes ready. Default: 1m.'
                pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                type: string
            required:
            - steps
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
