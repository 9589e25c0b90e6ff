---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: canaries.flagger.app
spec:
  group: flagger.app
  names:
    categories:
    - all
    - refit
    kind: Canary
    listKind: CanaryList
    plural: canaries
    singular: canary
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Status
      type: string
    - jsonPath: .status.canaryWeight
      name: Weight
      type: string
    - jsonPath: .spec.suspend
      name: Suspended
      priority: 1
      type: boolean
    - jsonPath: .status.failedChecks
      name: FailedChecks
      priority: 1
      type: string
    - jsonPath: .spec.analysis.interval
      name: Interval
      priority: 1
      type: string
    - jsonPath: .spec.analysis.mirror
      name: Mirror
      priority: 1
      type: boolean
    - jsonPath: .spec.analysis.stepWeight
      name: StepWeight
      priority: 1
      type: string
    - jsonPath: .spec.analysis.stepWeights
      name: StepWeights
      priority: 1
      type: string
    - jsonPath: .spec.analysis.maxWeight
      name: MaxWeight
      priority: 1
      type: string
    - jsonPath: .status.lastTransitionTime
      name: LastTransitionTime
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Canary gives each new revision of a workload a growing share
          of the traffic, and then promotes it or rolls it back.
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
            description: CanarySpec names a workload, and says how traffic reaches
              it and how its new revisions are judged.
            properties:
              analysis:
                description: Analysis says how a candidate is judged.
                properties:
                  alerts:
                    description: 'Alerts say whom to tell about a run. Default: the
                      chat service that canary-analyzer''s flags name.'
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
                    maxItems: 32
                    type: array
                  canaryReadyThreshold:
                    description: CanaryReadyThreshold is the percentage of the canary's
                      pods that must be available.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  interval:
                    description: 'Interval is how long each step lasts. Default: 60s.'
                    pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  iterations:
                    description: Iterations is how many intervals an A/B or blue-green
                      run lasts.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  match:
                    description: Match selects the requests that an A/B run sends
                      to the canary.
                    items:
                      description: Match is a set of conditions, all of which a request
                        must meet.
                      properties:
                        authority:
                          description: Authority matches the request's host.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        gateways:
                          description: Gateways are the gateways that the request
                            may have come through.
                          items:
                            type: string
                          type: array
                        headers:
                          additionalProperties:
                            description: StringMatch is one condition on a string.
                            properties:
                              exact:
                                description: Exact matches the whole string.
                                type: string
                              prefix:
                                description: Prefix matches the start of the string.
                                type: string
                              regex:
                                description: Regex is a regular expression that matches
                                  the whole string.
                                type: string
                              suffix:
                                description: Suffix matches the end of the string.
                                type: string
                            type: object
                          description: Headers must all match the request's headers.
                          type: object
                        ignoreUriCase:
                          description: IgnoreURICase makes uri ignore case.
                          type: boolean
                        method:
                          description: Method matches the request's method.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        name:
                          description: Name identifies the match in logs.
                          type: string
                        port:
                          description: Port is the port that the request was sent
                            to.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        queryParams:
                          additionalProperties:
                            description: StringMatch is one condition on a string.
                            properties:
                              exact:
                                description: Exact matches the whole string.
                                type: string
                              prefix:
                                description: Prefix matches the start of the string.
                                type: string
                              regex:
                                description: Regex is a regular expression that matches
                                  the whole string.
                                type: string
                              suffix:
                                description: Suffix matches the end of the string.
                                type: string
                            type: object
                          description: QueryParams must all match the request's query
                            parameters.
                          type: object
                        scheme:
                          description: Scheme matches the request's scheme.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        sourceLabels:
                          additionalProperties:
                            type: string
                          description: SourceLabels are labels that the calling workload
                            must have.
                          type: object
                        sourceNamespace:
                          description: SourceNamespace is the namespace that the calling
                            workload must be in.
                          type: string
                        uri:
                          description: URI matches the request's path.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        withoutHeaders:
                          additionalProperties:
                            description: StringMatch is one condition on a string.
                            properties:
                              exact:
                                description: Exact matches the whole string.
                                type: string
                              prefix:
                                description: Prefix matches the start of the string.
                                type: string
                              regex:
                                description: Regex is a regular expression that matches
                                  the whole string.
                                type: string
                              suffix:
                                description: Suffix matches the end of the string.
                                type: string
                            type: object
                          description: WithoutHeaders must not match the request's
                            headers.
                          type: object
                      type: object
                    type: array
                  maxWeight:
                    description: 'MaxWeight is the percentage at which the steps end.
                      Default: 100.'
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  metrics:
                    description: Metrics are checked at each step.
                    items:
                      description: Metric is a check that a number is within a threshold.
                      properties:
                        interval:
                          description: 'Interval is the period that the query covers.
                            Default: 1m.'
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        name:
                          description: Name identifies the metric. The names request-success-rate
                            and request-duration select a built-in query.
                          maxLength: 253
                          type: string
                        query:
                          description: Query is a PromQL query that gives one number.
                          maxLength: 16384
                          type: string
                        templateRef:
                          description: TemplateRef names a MetricTemplate.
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
                          type: object
                        threshold:
                          description: Threshold is the minimum for request-success-rate,
                            and the maximum for any other metric.
                          type: number
                        thresholdRange:
                          description: ThresholdRange is the range of values that
                            pass, in place of Threshold.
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
                    maxItems: 64
                    type: array
                  mirror:
                    description: Mirror sends the canary copies of requests before
                      it gets real traffic.
                    type: boolean
                  mirrorWeight:
                    description: 'MirrorWeight is the percentage of requests that
                      are copied. Default: 100.'
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  primaryReadyThreshold:
                    description: 'PrimaryReadyThreshold is the percentage of the primary''s
                      pods that must be available. Default: 100.'
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  sessionAffinity:
                    description: SessionAffinity uses cookies to keep a client on
                      the side that it first reached.
                    properties:
                      cookieName:
                        description: CookieName is the name of the canary's cookie.
                        type: string
                      domain:
                        description: Domain is the cookies' Domain attribute.
                        type: string
                      httpOnly:
                        description: HTTPOnly sets the cookies' HttpOnly attribute.
                        type: boolean
                      maxAge:
                        default: 86400
                        description: MaxAge is the lifetime of the canary's cookie,
                          in seconds.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      partitioned:
                        description: Partitioned sets the cookies' Partitioned attribute.
                        type: boolean
                      path:
                        description: Path is the cookies' Path attribute.
                        type: string
                      primaryCookieName:
                        description: PrimaryCookieName is the name of the primary's
                          cookie. If it is empty, the primary sets none.
                        type: string
                      sameSite:
                        description: SameSite is the cookies' SameSite attribute.
                        enum:
                        - Strict
                        - Lax
                        - None
                        type: string
                      secure:
                        description: Secure sets the cookies' Secure attribute.
                        type: boolean
                    required:
                    - cookieName
                    type: object
                  stepWeight:
                    description: StepWeight is added to the canary's percentage of
                      the traffic at each step.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  stepWeightPromotion:
                    description: StepWeightPromotion returns the traffic to the updated
                      primary in steps of this percentage.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  stepWeights:
                    description: StepWeights lists the percentage for each step, in
                      place of StepWeight and MaxWeight.
                    items:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    maxItems: 100
                    type: array
                  threshold:
                    description: 'Threshold is how many failed checks roll a run back.
                      Default: 1.'
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  webhooks:
                    description: Webhooks are HTTP calls that are made during a run.
                    items:
                      description: Webhook is an HTTP call that asks a server's permission
                        for part of a run, or tells it about the run.
                      properties:
                        disableTLS:
                          description: DisableTLS turns off the verification of the
                            server's certificate.
                          type: boolean
                        metadata:
                          additionalProperties:
                            type: string
                          description: Metadata is included in the request's body.
                          type: object
                        muteAlert:
                          description: MuteAlert keeps this webhook's refusal from
                            sending an alert.
                          type: boolean
                        name:
                          description: Name identifies the webhook in messages.
                          maxLength: 253
                          type: string
                        retries:
                          description: Retries is how many more requests are made
                            if the server fails.
                          format: int32
                          maximum: 100
                          minimum: 0
                          type: integer
                        timeout:
                          description: 'Timeout limits each request. Default: 10s.'
                          pattern: ^([0-9]{1,9}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        type:
                          description: 'Type says when the webhook is called. Default:
                            rollout.'
                          enum:
                          - ""
                          - confirm-rollout
                          - pre-rollout
                          - rollout
                          - confirm-traffic-increase
                          - confirm-promotion
                          - post-rollout
                          - rollback
                          - event
                          type: string
                        url:
                          description: URL is where the POST request is sent.
                          maxLength: 2048
                          type: string
                      required:
                      - name
                      - url
                      type: object
                    maxItems: 64
                    type: array
                type: object
              autoscalerRef:
                description: AutoscalerRef is the target's HorizontalPodAutoscaler
                  or ScaledObject.
                properties:
                  apiVersion:
                    description: APIVersion is the autoscaler's API group and version.
                    type: string
                  kind:
                    description: Kind is HorizontalPodAutoscaler or ScaledObject.
                    enum:
                    - HorizontalPodAutoscaler
                    - ScaledObject
                    type: string
                  name:
                    description: Name is the autoscaler's name.
                    maxLength: 245
                    type: string
                  primaryScalerQueries:
                    additionalProperties:
                      type: string
                    description: PrimaryScalerQueries replaces queries in the copy.
                      Its keys are the names of their triggers.
                    type: object
                  primaryScalerReplicas:
                    description: PrimaryScalerReplicas replaces the copy's minimum
                      and maximum.
                    properties:
                      maxReplicas:
                        description: MaxReplicas is the highest number of replicas.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                      minReplicas:
                        description: MinReplicas is the lowest number of replicas.
                          Only a ScaledObject can have 0.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    type: object
                required:
                - kind
                - name
                type: object
              ingressRef:
                description: IngressRef is the Ingress that the nginx router copies.
                properties:
                  apiVersion:
                    description: APIVersion is the object's API group and version.
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    type: string
                  namespace:
                    description: Namespace is used only in an upstreamRef.
                    type: string
                required:
                - kind
                - name
                type: object
              metricsServer:
                description: 'MetricsServer is the Prometheus for built-in and inline
                  queries. Default: canary-analyzer''s --metrics-server.'
                maxLength: 2048
                type: string
              progressDeadlineSeconds:
                description: 'ProgressDeadlineSeconds is how long a run waits for
                  pods that make no progress. Default: 600.'
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              provider:
                description: 'Provider is the router. Default: canary-analyzer''s
                  --mesh-provider.'
                maxLength: 63
                type: string
              revertOnDeletion:
                description: |-
                  RevertOnDeletion hands the traffic back to the target when the Canary is deleted. With false, the primary is
                  deleted at once and the target stays without pods. Default: true.
                type: boolean
              routeRef:
                description: RouteRef names the ApisixRoute that the apisix router
                  copies.
                properties:
                  apiVersion:
                    description: APIVersion is the object's API group and version.
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    type: string
                  namespace:
                    description: Namespace is used only in an upstreamRef.
                    type: string
                required:
                - kind
                - name
                type: object
              service:
                description: Service describes the Services and the route.
                properties:
                  apex:
                    description: Apex has labels and annotations for the apex Service
                      and the route.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the object's annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the object's labels.
                        type: object
                    type: object
                  appProtocol:
                    description: AppProtocol is set on the main port. With tcp, Istio
                      gets TCP routes.
                    type: string
                  backendTimeout:
                    description: BackendTimeout limits one request to a backend. It
                      is used only with Gateway API.
                    type: string
                  backends:
                    description: Backends belongs to App Mesh, which is not supported.
                    items:
                      type: string
                    type: array
                  canary:
                    description: Canary has labels and annotations for the canary's
                      Service.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the object's annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the object's labels.
                        type: object
                    type: object
                  corsPolicy:
                    description: CorsPolicy says which cross-origin requests are allowed.
                    properties:
                      allowCredentials:
                        description: AllowCredentials allows cookies.
                        type: boolean
                      allowHeaders:
                        description: AllowHeaders lists request headers.
                        items:
                          type: string
                        type: array
                      allowMethods:
                        description: AllowMethods lists methods.
                        items:
                          type: string
                        type: array
                      allowOrigin:
                        description: AllowOrigin lists origins.
                        items:
                          type: string
                        type: array
                      allowOrigins:
                        description: AllowOrigins matches origins.
                        items:
                          description: StringMatch is one condition on a string.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        type: array
                      exposeHeaders:
                        description: ExposeHeaders lists response headers.
                        items:
                          type: string
                        type: array
                      maxAge:
                        description: MaxAge is how long the answer to a preflight
                          request may be cached.
                        type: string
                    type: object
                  delegation:
                    description: Delegation makes the VirtualService a delegate.
                    type: boolean
                  gatewayRefs:
                    description: GatewayRefs are the HTTPRoute's parents.
                    items:
                      description: ParentReference names a Gateway.
                      properties:
                        group:
                          default: gateway.networking.k8s.io
                          description: Group is the parent's API group.
                          type: string
                        kind:
                          default: Gateway
                          description: Kind is the parent's kind.
                          type: string
                        name:
                          description: Name is the parent's name.
                          type: string
                        namespace:
                          description: Namespace is the parent's namespace.
                          type: string
                        port:
                          description: Port is one of the parent's ports.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        sectionName:
                          description: SectionName names one of the parent's listeners.
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 32
                    type: array
                  gateways:
                    description: 'Gateways are the Istio gateways that the route applies
                      to. Default: mesh.'
                    items:
                      type: string
                    type: array
                  headers:
                    description: Headers edits the headers of requests and responses.
                    properties:
                      request:
                        description: Request edits the headers of requests.
                        properties:
                          add:
                            additionalProperties:
                              type: string
                            description: Add appends values to headers.
                            type: object
                          remove:
                            description: Remove drops headers.
                            items:
                              type: string
                            type: array
                          set:
                            additionalProperties:
                              type: string
                            description: Set replaces the values of headers.
                            type: object
                        type: object
                      response:
                        description: Response edits the headers of responses.
                        properties:
                          add:
                            additionalProperties:
                              type: string
                            description: Add appends values to headers.
                            type: object
                          remove:
                            description: Remove drops headers.
                            items:
                              type: string
                            type: array
                          set:
                            additionalProperties:
                              type: string
                            description: Set replaces the values of headers.
                            type: object
                        type: object
                    type: object
                  headless:
                    description: Headless creates the Services with no cluster IP.
                    type: boolean
                  hosts:
                    description: Hosts are the host names that the route serves.
                    items:
                      type: string
                    type: array
                  match:
                    description: 'Match says which requests the route takes. Default:
                      all.'
                    items:
                      description: Match is a set of conditions, all of which a request
                        must meet.
                      properties:
                        authority:
                          description: Authority matches the request's host.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        gateways:
                          description: Gateways are the gateways that the request
                            may have come through.
                          items:
                            type: string
                          type: array
                        headers:
                          additionalProperties:
                            description: StringMatch is one condition on a string.
                            properties:
                              exact:
                                description: Exact matches the whole string.
                                type: string
                              prefix:
                                description: Prefix matches the start of the string.
                                type: string
                              regex:
                                description: Regex is a regular expression that matches
                                  the whole string.
                                type: string
                              suffix:
                                description: Suffix matches the end of the string.
                                type: string
                            type: object
                          description: Headers must all match the request's headers.
                          type: object
                        ignoreUriCase:
                          description: IgnoreURICase makes uri ignore case.
                          type: boolean
                        method:
                          description: Method matches the request's method.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        name:
                          description: Name identifies the match in logs.
                          type: string
                        port:
                          description: Port is the port that the request was sent
                            to.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        queryParams:
                          additionalProperties:
                            description: StringMatch is one condition on a string.
                            properties:
                              exact:
                                description: Exact matches the whole string.
                                type: string
                              prefix:
                                description: Prefix matches the start of the string.
                                type: string
                              regex:
                                description: Regex is a regular expression that matches
                                  the whole string.
                                type: string
                              suffix:
                                description: Suffix matches the end of the string.
                                type: string
                            type: object
                          description: QueryParams must all match the request's query
                            parameters.
                          type: object
                        scheme:
                          description: Scheme matches the request's scheme.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        sourceLabels:
                          additionalProperties:
                            type: string
                          description: SourceLabels are labels that the calling workload
                            must have.
                          type: object
                        sourceNamespace:
                          description: SourceNamespace is the namespace that the calling
                            workload must be in.
                          type: string
                        uri:
                          description: URI matches the request's path.
                          properties:
                            exact:
                              description: Exact matches the whole string.
                              type: string
                            prefix:
                              description: Prefix matches the start of the string.
                              type: string
                            regex:
                              description: Regex is a regular expression that matches
                                the whole string.
                              type: string
                            suffix:
                              description: Suffix matches the end of the string.
                              type: string
                          type: object
                        withoutHeaders:
                          additionalProperties:
                            description: StringMatch is one condition on a string.
                            properties:
                              exact:
                                description: Exact matches the whole string.
                                type: string
                              prefix:
                                description: Prefix matches the start of the string.
                                type: string
                              regex:
                                description: Regex is a regular expression that matches
                                  the whole string.
                                type: string
                              suffix:
                                description: Suffix matches the end of the string.
                                type: string
                            type: object
                          description: WithoutHeaders must not match the request's
                            headers.
                          type: object
                      type: object
                    type: array
                  meshName:
                    description: MeshName belongs to App Mesh, which is not supported.
                    type: string
                  mirror:
                    description: Mirror lists backends that always get copies of requests.
                      It is used only with Gateway API.
                    items:
                      description: Mirror gets a copy of each request.
                      properties:
                        backendRef:
                          description: BackendRef names the Service that gets the
                            copies.
                          properties:
                            group:
                              description: Group is the backend's API group.
                              type: string
                            kind:
                              default: Service
                              description: Kind is the backend's kind.
                              type: string
                            name:
                              description: Name is the backend's name.
                              type: string
                            namespace:
                              description: Namespace is the backend's namespace.
                              type: string
                            port:
                              description: Port is the backend's port.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                          required:
                          - name
                          type: object
                      required:
                      - backendRef
                      type: object
                    type: array
                  name:
                    description: 'Name is the name of the apex Service, which clients
                      call. Default: the target''s name.'
                    maxLength: 55
                    type: string
                  port:
                    description: Port is the Services' main port.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  portDiscovery:
                    description: PortDiscovery adds the containers' other ports to
                      the Services.
                    type: boolean
                  portName:
                    description: 'PortName is the main port''s name. Default: http.'
                    type: string
                  primary:
                    description: Primary has labels and annotations for the primary's
                      Service.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the object's annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the object's labels.
                        type: object
                    type: object
                  retries:
                    description: Retries is Istio's retry policy.
                    properties:
                      attempts:
                        description: Attempts is how many times a request is retried.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      perTryTimeout:
                        description: PerTryTimeout limits each try.
                        type: string
                      retryOn:
                        description: RetryOn lists the failures that cause a retry.
                        type: string
                    type: object
                  rewrite:
                    description: Rewrite changes a request's path or host.
                    properties:
                      authority:
                        description: Authority is the request's new host.
                        type: string
                      type:
                        description: Type is ReplaceFullPath, the default, or ReplacePrefixMatch.
                        type: string
                      uri:
                        description: URI is the request's new path.
                        type: string
                    type: object
                  targetPort:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'TargetPort is the pods'' port. Default: port.'
                    maximum: 2147483647
                    minimum: -2147483648
                    x-kubernetes-int-or-string: true
                  timeout:
                    description: Timeout limits a whole request, retries included.
                    type: string
                  trafficDistribution:
                    description: TrafficDistribution is set on the Services.
                    enum:
                    - PreferClose
                    - PreferSameZone
                    - PreferSameNode
                    type: string
                  trafficPolicy:
                    description: TrafficPolicy is copied to Istio's DestinationRules.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  unmanagedMetadata:
                    description: |-
                      UnmanagedMetadata lists the keys of labels and annotations that other tools set. Refit keeps all such keys, listed
                      or not.
                    properties:
                      annotations:
                        description: Annotations are keys of annotations.
                        items:
                          type: string
                        type: array
                      labels:
                        description: Labels are keys of labels.
                        items:
                          type: string
                        type: array
                    type: object
                required:
                - port
                type: object
              skipAnalysis:
                description: SkipAnalysis promotes each candidate as soon as its pods
                  are ready.
                type: boolean
              suspend:
                description: Suspend pauses the Canary, and leaves its pods and its
                  route as they are.
                type: boolean
              targetRef:
                description: TargetRef names the target, which is a Deployment, a
                  DaemonSet or a Service.
                properties:
                  apiVersion:
                    description: APIVersion is the object's API group and version.
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    type: string
                  namespace:
                    description: Namespace is used only in an upstreamRef.
                    type: string
                required:
                - kind
                - name
                type: object
              upstreamRef:
                description: UpstreamRef belongs to the gloo router, which is not
                  supported.
                properties:
                  apiVersion:
                    description: APIVersion is the object's API group and version.
                    type: string
                  kind:
                    description: Kind is the object's kind.
                    maxLength: 63
                    type: string
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    type: string
                  namespace:
                    description: Namespace is used only in an upstreamRef.
                    type: string
                required:
                - kind
                - name
                type: object
            required:
            - analysis
            - targetRef
            type: object
          status:
            default:
              observedGeneration: 0
            description: The default keeps Helm and Flux, which treat an object with
              no status as healthy, waiting for the first one.
            properties:
              canaryWeight:
                description: CanaryWeight is the percentage of the traffic that the
                  route gives the canary.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              conditions:
                description: Conditions are Promoted, Ready, Reconciling and Stalled.
                items:
                  description: Condition is a standard Kubernetes condition, with
                    Flagger's extra field lastUpdateTime.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: LastUpdateTime is when the reason last changed.
                      format: date-time
                      type: string
                    message:
                      description: Message is the cause, in a sentence.
                      type: string
                    observedGeneration:
                      description: ObservedGeneration is the generation that the condition
                        describes.
                      format: int64
                      type: integer
                    reason:
                      description: Reason is the cause, in one CamelCase word.
                      type: string
                    status:
                      description: Status is True, False or Unknown.
                      type: string
                    type:
                      description: Type is the condition's name.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              failedChecks:
                description: FailedChecks counts the checks that the latest run has
                  failed.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              handBackSpec:
                description: HandBackSpec names a revision that came together with
                  the Canary's deletion. It gets the traffic without a run.
                type: string
              incoming:
                description: Incoming is a change to the target that has been admitted,
                  and that this status does not describe yet.
                properties:
                  after:
                    description: |-
                      After is the workload's resourceVersion before the change. Its generation would not do, because a held workload
                      keeps its generation when only its own partition changes.
                    type: string
                  at:
                    description: |-
                      At is when the change was admitted. The entry expires, because another admission webhook may still have refused the
                      write.
                    format: date-time
                    type: string
                required:
                - after
                - at
                type: object
              iterations:
                description: Iterations counts the checks that an A/B or blue-green
                  run has passed.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              lastAppliedSpec:
                description: LastAppliedSpec names the revision of the latest run.
                type: string
              lastPromotedSpec:
                description: LastPromotedSpec names the ControllerRevision of the
                  stable revision.
                type: string
              lastTransitionTime:
                description: LastTransitionTime is when this status last changed.
                format: date-time
                type: string
              notices:
                description: Notices are the alerts that have not been delivered yet.
                items:
                  description: |-
                    Notice is an alert that has not been delivered yet. It is stored in the same write as its cause, so that a crash
                    cannot lose it, and removed once its provider has accepted it.
                  properties:
                    alert:
                      description: Alert names the entry of alerts that it is for.
                        It is empty for the chat service that canary-analyzer's flags
                        name.
                      type: string
                    at:
                      description: At is when the alert's cause happened.
                      format: date-time
                      type: string
                    command:
                      description: Command is what to run next.
                      type: string
                    evidence:
                      description: Evidence has what had been measured, in one line
                        for each check.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    failure:
                      description: Failure says why the latest delivery failed.
                      type: string
                    id:
                      description: ID identifies the alert.
                      type: string
                    message:
                      description: Message is the alert's text.
                      type: string
                    onlyResolves:
                      description: OnlyResolves is set if the alert is below its entry's
                        severity. It then only resolves incidents in PagerDuty.
                      type: boolean
                    providerRef:
                      description: ProviderRef names that entry's AlertProvider.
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
                    reason:
                      description: Reason is the alert's cause, in one CamelCase word.
                      type: string
                    resolves:
                      description: Resolves lists the severities of the rollout's
                        earlier alerts that no longer need anyone's attention.
                      items:
                        description: Severity is how serious an alert is.
                        enum:
                        - ""
                        - info
                        - warn
                        - error
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    retryAt:
                      description: RetryAt is when the provider has asked for the
                        next attempt.
                      format: date-time
                      type: string
                    run:
                      description: Run names the run that the alert is about.
                      type: string
                    severity:
                      description: Severity is how serious the alert is.
                      enum:
                      - ""
                      - info
                      - warn
                      - error
                      type: string
                  required:
                  - at
                  - id
                  - message
                  - severity
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              phase:
                description: Phase sums up the Canary in one word.
                type: string
              previousPromotedSpec:
                description: PreviousPromotedSpec names the revision that was stable
                  before that.
                type: string
              previousSessionAffinityCookie:
                description: PreviousSessionAffinityCookie is the canary's cookie
                  from the previous run, which the route tells clients to delete.
                type: string
              primarySessionAffinityCookie:
                description: PrimarySessionAffinityCookie is the primary's cookie,
                  as name=value.
                type: string
              rejectedSpecs:
                description: |-
                  RejectedSpecs names the latest revisions that a run rejected, and that none has promoted since. Deleting the Canary
                  does not give them the traffic.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              replicasIgnoredSince:
                description: ReplicasIgnoredSince is when the user asked for a number
                  of replicas although an autoscaler scales the primary.
                format: date-time
                type: string
              routing:
                description: Routing says which route and Services the Canary has
                  made, so that they are removed if the spec names others.
                properties:
                  ingress:
                    description: Ingress is the name in ingressRef.
                    type: string
                  provider:
                    description: Provider is the router.
                    type: string
                  route:
                    description: Route is the name in routeRef.
                    type: string
                  service:
                    description: Service is the name of the apex Service.
                    type: string
                required:
                - provider
                - service
                type: object
              run:
                description: Run is the latest run, or the initialization.
                properties:
                  attempt:
                    description: Attempt is the number of this run among the Canary's
                      runs. The initialization is 0.
                    format: int64
                    type: integer
                  calls:
                    description: Calls counts how many times the run's webhooks and
                      metrics have been called and have answered.
                    format: int64
                    type: integer
                  capacity:
                    description: Capacity is how many pods the whole load needs, which
                      is the primary's size while it has all the traffic.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  gate:
                    description: Gate is the value that the annotation refit.dev/gate
                      had at the start.
                    type: string
                  lastCall:
                    description: LastCall says why the latest call did not let the
                      run go on.
                    type: string
                  message:
                    description: Message is the cause of the outcome, in a sentence.
                    type: string
                  name:
                    description: |-
                      Name identifies the run. Steering annotations have it as their value, and the run's GateRun, if any, has it as its
                      name.
                    type: string
                  nextCallAt:
                    description: NextCallAt is the earliest time at which they are
                      called again.
                    format: date-time
                    type: string
                  noDataSince:
                    description: NoDataSince is when the run began to wait for a metric
                      that has no data.
                    format: date-time
                    type: string
                  outcome:
                    description: Outcome is Promoted, Rejected or Superseded, once
                      that is decided.
                    type: string
                  passed:
                    description: Passed is set once the run has passed the Canary's
                      own steps.
                    type: boolean
                  pending:
                    description: Pending is the next step's route, which waits until
                      the canary has enough pods for it.
                    properties:
                      mirror:
                        description: Mirror is set if the canary gets copies of requests.
                        type: boolean
                      weight:
                        description: Weight is the canary's percentage of the traffic.
                          In an A/B run it is a percentage of the requests that match.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    required:
                    - weight
                    type: object
                  preRolloutPassed:
                    description: PreRolloutPassed is set once the pre-rollout webhooks
                      have succeeded, so that they are not called again.
                    type: boolean
                  progress:
                    description: |-
                      Progress is the furthest that the awaited pods have come since UnreadySince: those that are up to date, plus those
                      that are available, less those that are out of date.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  promotionCancelled:
                    description: |-
                      PromotionCancelled is set if the run was rejected while a promote command waited for one of its Gate's windows.
                      That command then has no effect.
                    type: boolean
                  readings:
                    description: Readings are the metrics' latest values.
                    items:
                      description: Reading is the latest result of one metric.
                      properties:
                        name:
                          description: Name is the metric's name.
                          type: string
                        problem:
                          description: Problem says why there is no value.
                          type: string
                        query:
                          description: Query is the query as it was sent.
                          type: string
                        value:
                          description: Value is the number that the query gave.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  reason:
                    description: Reason is the cause of the outcome, in one CamelCase
                      word.
                    type: string
                  refusedSince:
                    description: RefusedSince is when the run began to wait for a
                      confirm webhook.
                    format: date-time
                    type: string
                  replicas:
                    description: Replicas is how many pods the target had before the
                      run, if it had any.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  revision:
                    description: Revision names the ControllerRevision that records
                      the candidate.
                    type: string
                  route:
                    description: Route is how the router should split the traffic.
                    properties:
                      mirror:
                        description: Mirror is set if the canary gets copies of requests.
                        type: boolean
                      weight:
                        description: Weight is the canary's percentage of the traffic.
                          In an A/B run it is a percentage of the requests that match.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    required:
                    - weight
                    type: object
                  routedAt:
                    description: RoutedAt is when the router began to split the traffic
                      that way. It is absent until then.
                    format: date-time
                    type: string
                  stage:
                    description: Stage is the part of the run that is under way.
                    type: string
                  stageAt:
                    description: StageAt is when that stage began.
                    format: date-time
                    type: string
                  startedAt:
                    description: StartedAt is when the run started.
                    format: date-time
                    type: string
                  steps:
                    description: Steps lists the latest steps taken.
                    items:
                      description: Step is a step that a run has taken.
                      properties:
                        at:
                          description: At is when the step's route took effect.
                          format: date-time
                          type: string
                        number:
                          description: Number is the step's number, from 1.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        route:
                          description: Route is how the step split the traffic.
                          properties:
                            mirror:
                              description: Mirror is set if the canary gets copies
                                of requests.
                              type: boolean
                            weight:
                              description: Weight is the canary's percentage of the
                                traffic. In an A/B run it is a percentage of the requests
                                that match.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                          required:
                          - weight
                          type: object
                      required:
                      - at
                      - number
                      - route
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  traceParent:
                    description: TraceParent is the run's W3C trace context.
                    type: string
                  unreadySince:
                    description: UnreadySince is when the run began to wait for pods,
                      or when they last made progress.
                    format: date-time
                    type: string
                required:
                - attempt
                - name
                - revision
                - route
                - stage
                - stageAt
                - startedAt
                type: object
              selecting:
                description: Selecting lists the objects that select the target's
                  pods and do not work for the primary's.
                properties:
                  leftAlone:
                    description: |-
                      LeftAlone lists the objects that already selected only the target when Refit found its primary serving. They may be
                      meant for the canary. The annotation refit.dev/leave-alone replaces this list.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  notKept:
                    description: NotKept lists the objects that Refit cannot make
                      work for the primary, each with the cause.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              sessionAffinityCookie:
                description: SessionAffinityCookie is the canary's cookie, as name=value.
                type: string
              trackedConfigs:
                additionalProperties:
                  type: string
                description: TrackedConfigs has the checksums of the ConfigMaps and
                  Secrets of LastAppliedSpec.
                type: object
              undo:
                description: Undo is the answer to the latest undo command.
                properties:
                  refusal:
                    description: Refusal says why nothing was done. It is absent if
                      the request was carried out.
                    type: string
                  request:
                    description: Request is the value that the annotation refit.dev/undo
                      had.
                    type: string
                required:
                - request
                type: object
              usersRoute:
                description: UsersRoute is the same for the route.
                properties:
                  missingSince:
                    description: MissingSince is when it was found deleted.
                    format: date-time
                    type: string
                type: object
              usersService:
                description: UsersService is present if the apex Service is the user's,
                  and not the Canary's own.
                properties:
                  missingSince:
                    description: MissingSince is when it was found deleted.
                    format: date-time
                    type: string
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
