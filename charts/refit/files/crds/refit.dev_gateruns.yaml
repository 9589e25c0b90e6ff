---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: gateruns.refit.dev
spec:
  group: refit.dev
  names:
    categories:
    - refit
    kind: GateRun
    listKind: GateRunList
    plural: gateruns
    singular: gaterun
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.rollout.name
      name: Rollout
      type: string
    - jsonPath: .spec.gateRef.name
      name: Gate
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.step
      name: Step
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.verdict.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'GateRun is the record of one run: one attempt to take a candidate
          revision through a Gate. Only Refit writes it.'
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
            description: GateRunSpec says what is being judged.
            properties:
              attempt:
                description: Attempt is the number of this run among the rollout's
                  runs, from 1.
                format: int64
                type: integer
              gateRef:
                description: GateRef names the Gate that judges the candidate.
                properties:
                  name:
                    description: Name is the Gate's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: |-
                      Namespace is the Gate's namespace. It defaults to that of the object that refers to it. Any other must be Refit's
                      own, or be listed in canary-analyzer's --shared-namespaces.
                    maxLength: 63
                    type: string
                required:
                - name
                type: object
              revision:
                description: Revision names the candidate's ControllerRevision.
                type: string
              rollout:
                description: Rollout is the object whose change is judged.
                properties:
                  kind:
                    description: Kind is SidecarSet, InPlaceRollout or Canary.
                    type: string
                  name:
                    description: Name is the rollout's name.
                    type: string
                  namespace:
                    description: Namespace is empty for a SidecarSet.
                    type: string
                  uid:
                    description: UID tells the rollout apart from an earlier one of
                      the same name.
                    type: string
                required:
                - kind
                - name
                - uid
                type: object
              traceParent:
                description: TraceParent is the W3C trace context of the rollout.
                type: string
            required:
            - attempt
            - gateRef
            - revision
            - rollout
            type: object
            x-kubernetes-validations:
            - message: a GateRun is a record and cannot be edited
              rule: self == oldSelf
          status:
            description: GateRunStatus is how far a run has come, and why.
            properties:
              approved:
                description: Approved is the last step that has been approved.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              audit:
                description: Audit says who made the change, and who has steered the
                  run.
                items:
                  description: AuditEntry says who made a change or gave a command,
                    and when.
                  properties:
                    at:
                      description: At is when the request was admitted.
                      format: date-time
                      type: string
                    user:
                      description: User is the name under which the API server authenticated
                        the request.
                      type: string
                    value:
                      description: Value is that of the command's annotation.
                      type: string
                    verb:
                      description: Verb is change, approve, abort, promote, retry,
                        expedite, undo, pause or resume.
                      type: string
                  required:
                  - at
                  - user
                  - verb
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              checks:
                description: Checks is what each of the Gate's checks has measured.
                items:
                  description: CheckEvidence is everything that one check has measured
                    in a run.
                  properties:
                    attemptedAt:
                      description: AttemptedAt is the end of the period that the latest
                        measurement tried to read.
                      format: date-time
                      type: string
                    breaches:
                      description: Breaches counts the consecutive windows in which
                        that value was out of range.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    comparison:
                      description: Comparison is set for a compare check.
                      properties:
                        candidate:
                          description: Candidate counts the requests to candidate
                            pods, in a comparison of bad requests.
                          properties:
                            bad:
                              description: Bad counts the requests that failed or
                                were slow.
                              format: int64
                              type: integer
                            total:
                              description: Total counts all requests.
                              format: int64
                              type: integer
                          required:
                          - bad
                          - total
                          type: object
                        ratio:
                          description: |-
                            Ratio is the number that is compared with the tolerance: the candidate pods' value as a multiple of what the stable
                            revision would have in their place. It is absent while the stable pods' value is zero.
                          type: string
                        scores:
                          description: Scores are internal state, which lets a run
                            go on after a restart.
                          properties:
                            baseline:
                              description: Baseline is what the stable pods have shown,
                                before the run and during it.
                              properties:
                                dispersion:
                                  description: Dispersion is how many times more the
                                    bad requests vary than independent ones would,
                                    summed over windows.
                                  properties:
                                    count:
                                      description: Count is the denominator.
                                      type: number
                                    sum:
                                      description: Sum is the numerator.
                                      type: number
                                  required:
                                  - count
                                  - sum
                                  type: object
                                workloads:
                                  description: Workloads has the records of each workload's
                                    pods.
                                  items:
                                    description: BaselineWorkload has the records
                                      of one workload's pods.
                                    properties:
                                      name:
                                        description: Name names the workload.
                                        type: string
                                      pods:
                                        description: Pods has a record for each pod.
                                        items:
                                          description: BaselinePod is what one pod
                                            measured while it ran the stable revision.
                                          properties:
                                            busyWindows:
                                              description: BusyWindows counts those
                                                in which it should have served enough
                                                requests to tell whether it was idle.
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                            expected:
                                              description: Expected is what an average
                                                pod of the workload would have had
                                                in its place.
                                              type: number
                                            id:
                                              description: ID is a hash of the pod's
                                                name and UID.
                                              type: string
                                            idleWindows:
                                              description: IdleWindows counts those
                                                in which it then served almost none.
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                            observed:
                                              description: Observed is the sum of
                                                the pod's measurements.
                                              type: number
                                            windows:
                                              description: Windows counts the windows
                                                in which the pod was measured.
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                          required:
                                          - expected
                                          - id
                                          - observed
                                          - windows
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - name
                                    - pods
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            cleared:
                              description: Cleared is set if the latest window with
                                both sides showed the candidate to be within its tolerance.
                              type: boolean
                            groups:
                              description: Groups has the sums for all workloads together,
                                and then for the single workloads that look worst.
                              items:
                                description: Group has the sums of one workload, or
                                  of all.
                                properties:
                                  all:
                                    description: All covers every warm candidate pod.
                                    properties:
                                      candidate:
                                        description: Candidate is what the candidate
                                          pods measured.
                                        properties:
                                          count:
                                            description: Count is the denominator.
                                            type: number
                                          sum:
                                            description: Sum is the numerator.
                                            type: number
                                        required:
                                        - count
                                        - sum
                                        type: object
                                      candidatePods:
                                        description: CandidatePods is the number of
                                          candidate pods, summed over the windows.
                                        type: number
                                      expectedIfTypical:
                                        description: ExpectedIfTypical is what Ratio.Expected
                                          would be if no candidate pod had a past.
                                        type: number
                                      expectedSquares:
                                        description: ExpectedSquares is the sum of
                                          the square of each window's Expected.
                                        type: number
                                      observedSquares:
                                        description: ObservedSquares is the sum of
                                          the square of each window's Observed.
                                        type: number
                                      products:
                                        description: Products is the sum of each window's
                                          Observed times its Expected.
                                        type: number
                                      ratio:
                                        description: Ratio gives the ratio between
                                          the sides, allowing for each pod's own past.
                                        properties:
                                          expected:
                                            description: 'Expected is the denominator:
                                              what the stable revision would have
                                              measured in their place.'
                                            type: number
                                          observed:
                                            description: 'Observed is the numerator:
                                              what the candidate pods measured.'
                                            type: number
                                          variance:
                                            description: Variance is that of Observed
                                              minus Expected, if the two sides are
                                              alike and bad requests are independent.
                                            type: number
                                        required:
                                        - expected
                                        - observed
                                        - variance
                                        type: object
                                      secondHalf:
                                        description: SecondHalf is the part of Ratio
                                          that comes from every second candidate pod.
                                        properties:
                                          expected:
                                            description: 'Expected is the denominator:
                                              what the stable revision would have
                                              measured in their place.'
                                            type: number
                                          observed:
                                            description: 'Observed is the numerator:
                                              what the candidate pods measured.'
                                            type: number
                                          variance:
                                            description: Variance is that of Observed
                                              minus Expected, if the two sides are
                                              alike and bad requests are independent.
                                            type: number
                                        required:
                                        - expected
                                        - observed
                                        - variance
                                        type: object
                                      stable:
                                        description: Stable is what the stable pods
                                          measured.
                                        properties:
                                          count:
                                            description: Count is the denominator.
                                            type: number
                                          sum:
                                            description: Sum is the numerator.
                                            type: number
                                        required:
                                        - count
                                        - sum
                                        type: object
                                      stablePods:
                                        description: StablePods is the number of stable
                                          pods that they were compared with, summed
                                          over the windows.
                                        type: number
                                      unexplained:
                                        description: Unexplained is the share of the
                                          difference between pods that their pasts
                                          do not explain, summed over the windows.
                                        type: number
                                      windows:
                                        description: Windows counts the windows. Like
                                          every sum here, it shrinks as old windows
                                          are forgotten.
                                        type: number
                                    required:
                                    - candidate
                                    - candidatePods
                                    - expectedIfTypical
                                    - expectedSquares
                                    - observedSquares
                                    - products
                                    - ratio
                                    - stable
                                    - stablePods
                                    - unexplained
                                    - windows
                                    type: object
                                  brokenWindows:
                                    description: BrokenWindows counts the latest consecutive
                                      windows in which the candidate was plainly broken.
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                  recent:
                                    description: Recent covers the last few windows.
                                    properties:
                                      candidate:
                                        description: Candidate is what the candidate
                                          pods measured.
                                        properties:
                                          count:
                                            description: Count is the denominator.
                                            type: number
                                          sum:
                                            description: Sum is the numerator.
                                            type: number
                                        required:
                                        - count
                                        - sum
                                        type: object
                                      candidatePods:
                                        description: CandidatePods is the number of
                                          candidate pods, summed over the windows.
                                        type: number
                                      expectedIfTypical:
                                        description: ExpectedIfTypical is what Ratio.Expected
                                          would be if no candidate pod had a past.
                                        type: number
                                      expectedSquares:
                                        description: ExpectedSquares is the sum of
                                          the square of each window's Expected.
                                        type: number
                                      observedSquares:
                                        description: ObservedSquares is the sum of
                                          the square of each window's Observed.
                                        type: number
                                      products:
                                        description: Products is the sum of each window's
                                          Observed times its Expected.
                                        type: number
                                      ratio:
                                        description: Ratio gives the ratio between
                                          the sides, allowing for each pod's own past.
                                        properties:
                                          expected:
                                            description: 'Expected is the denominator:
                                              what the stable revision would have
                                              measured in their place.'
                                            type: number
                                          observed:
                                            description: 'Observed is the numerator:
                                              what the candidate pods measured.'
                                            type: number
                                          variance:
                                            description: Variance is that of Observed
                                              minus Expected, if the two sides are
                                              alike and bad requests are independent.
                                            type: number
                                        required:
                                        - expected
                                        - observed
                                        - variance
                                        type: object
                                      secondHalf:
                                        description: SecondHalf is the part of Ratio
                                          that comes from every second candidate pod.
                                        properties:
                                          expected:
                                            description: 'Expected is the denominator:
                                              what the stable revision would have
                                              measured in their place.'
                                            type: number
                                          observed:
                                            description: 'Observed is the numerator:
                                              what the candidate pods measured.'
                                            type: number
                                          variance:
                                            description: Variance is that of Observed
                                              minus Expected, if the two sides are
                                              alike and bad requests are independent.
                                            type: number
                                        required:
                                        - expected
                                        - observed
                                        - variance
                                        type: object
                                      stable:
                                        description: Stable is what the stable pods
                                          measured.
                                        properties:
                                          count:
                                            description: Count is the denominator.
                                            type: number
                                          sum:
                                            description: Sum is the numerator.
                                            type: number
                                        required:
                                        - count
                                        - sum
                                        type: object
                                      stablePods:
                                        description: StablePods is the number of stable
                                          pods that they were compared with, summed
                                          over the windows.
                                        type: number
                                      unexplained:
                                        description: Unexplained is the share of the
                                          difference between pods that their pasts
                                          do not explain, summed over the windows.
                                        type: number
                                      windows:
                                        description: Windows counts the windows. Like
                                          every sum here, it shrinks as old windows
                                          are forgotten.
                                        type: number
                                    required:
                                    - candidate
                                    - candidatePods
                                    - expectedIfTypical
                                    - expectedSquares
                                    - observedSquares
                                    - products
                                    - ratio
                                    - stable
                                    - stablePods
                                    - unexplained
                                    - windows
                                    type: object
                                  settled:
                                    description: Settled covers only the candidate
                                      pods that are well past their warm-up.
                                    properties:
                                      candidate:
                                        description: Candidate is what the candidate
                                          pods measured.
                                        properties:
                                          count:
                                            description: Count is the denominator.
                                            type: number
                                          sum:
                                            description: Sum is the numerator.
                                            type: number
                                        required:
                                        - count
                                        - sum
                                        type: object
                                      candidatePods:
                                        description: CandidatePods is the number of
                                          candidate pods, summed over the windows.
                                        type: number
                                      expectedIfTypical:
                                        description: ExpectedIfTypical is what Ratio.Expected
                                          would be if no candidate pod had a past.
                                        type: number
                                      expectedSquares:
                                        description: ExpectedSquares is the sum of
                                          the square of each window's Expected.
                                        type: number
                                      observedSquares:
                                        description: ObservedSquares is the sum of
                                          the square of each window's Observed.
                                        type: number
                                      products:
                                        description: Products is the sum of each window's
                                          Observed times its Expected.
                                        type: number
                                      ratio:
                                        description: Ratio gives the ratio between
                                          the sides, allowing for each pod's own past.
                                        properties:
                                          expected:
                                            description: 'Expected is the denominator:
                                              what the stable revision would have
                                              measured in their place.'
                                            type: number
                                          observed:
                                            description: 'Observed is the numerator:
                                              what the candidate pods measured.'
                                            type: number
                                          variance:
                                            description: Variance is that of Observed
                                              minus Expected, if the two sides are
                                              alike and bad requests are independent.
                                            type: number
                                        required:
                                        - expected
                                        - observed
                                        - variance
                                        type: object
                                      secondHalf:
                                        description: SecondHalf is the part of Ratio
                                          that comes from every second candidate pod.
                                        properties:
                                          expected:
                                            description: 'Expected is the denominator:
                                              what the stable revision would have
                                              measured in their place.'
                                            type: number
                                          observed:
                                            description: 'Observed is the numerator:
                                              what the candidate pods measured.'
                                            type: number
                                          variance:
                                            description: Variance is that of Observed
                                              minus Expected, if the two sides are
                                              alike and bad requests are independent.
                                            type: number
                                        required:
                                        - expected
                                        - observed
                                        - variance
                                        type: object
                                      stable:
                                        description: Stable is what the stable pods
                                          measured.
                                        properties:
                                          count:
                                            description: Count is the denominator.
                                            type: number
                                          sum:
                                            description: Sum is the numerator.
                                            type: number
                                        required:
                                        - count
                                        - sum
                                        type: object
                                      stablePods:
                                        description: StablePods is the number of stable
                                          pods that they were compared with, summed
                                          over the windows.
                                        type: number
                                      unexplained:
                                        description: Unexplained is the share of the
                                          difference between pods that their pasts
                                          do not explain, summed over the windows.
                                        type: number
                                      windows:
                                        description: Windows counts the windows. Like
                                          every sum here, it shrinks as old windows
                                          are forgotten.
                                        type: number
                                    required:
                                    - candidate
                                    - candidatePods
                                    - expectedIfTypical
                                    - expectedSquares
                                    - observedSquares
                                    - products
                                    - ratio
                                    - stable
                                    - stablePods
                                    - unexplained
                                    - windows
                                    type: object
                                  workload:
                                    description: Workload names the workload. It is
                                      empty for all workloads together.
                                    type: string
                                required:
                                - all
                                - recent
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            idle:
                              description: Idle lists the candidate pods that serve
                                almost no requests.
                              items:
                                description: IdlePod is a ready candidate pod that
                                  has served almost no requests in the latest windows.
                                properties:
                                  expected:
                                    description: Expected is how many it should have
                                      served.
                                    type: number
                                  pod:
                                    description: Pod is the pod's namespace and name.
                                    type: string
                                  served:
                                    description: Served is how many requests it served
                                      in them.
                                    type: number
                                  windows:
                                    description: Windows counts those windows.
                                    format: int32
                                    maximum: 2147483647
                                    minimum: -2147483648
                                    type: integer
                                required:
                                - expected
                                - pod
                                - served
                                - windows
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            negligible:
                              description: Negligible is the score that grows if the
                                candidate's share of bad requests is too small to
                                matter.
                              type: number
                            pods:
                              description: Pods is how many candidate pods the latest
                                window had.
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
                            uncompared:
                              description: Uncompared is what the candidate pods have
                                measured lately, if the stable pods have had no data
                                since.
                              properties:
                                count:
                                  description: Count is the denominator.
                                  type: number
                                sum:
                                  description: Sum is the numerator.
                                  type: number
                              required:
                              - count
                              - sum
                              type: object
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        stable:
                          description: Stable counts the requests to stable pods,
                            in a comparison of bad requests.
                          properties:
                            bad:
                              description: Bad counts the requests that failed or
                                were slow.
                              format: int64
                              type: integer
                            total:
                              description: Total counts all requests.
                              format: int64
                              type: integer
                          required:
                          - bad
                          - total
                          type: object
                      required:
                      - scores
                      type: object
                    cursor:
                      description: Cursor is the end of the last window that was counted.
                        Nothing before it is counted again.
                      format: date-time
                      type: string
                    message:
                      description: Message explains the result, and says what would
                        change it.
                      type: string
                    name:
                      description: Name is the check's name.
                      type: string
                    outcome:
                      description: Outcome is Pass, Fail or Inconclusive.
                      type: string
                    problem:
                      description: Problem says why the latest measurement gave no
                        data.
                      type: string
                    queries:
                      description: Queries are the latest queries that were sent,
                        with long lists of pods shortened.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    series:
                      description: Series has the check's values in its latest 60
                        windows, oldest first.
                      items:
                        description: Point is a check's values in one window. For
                          a comparison of bad requests they are shares, from 0 to
                          1.
                        properties:
                          at:
                            description: At is the end of the window.
                            format: date-time
                            type: string
                          candidate:
                            description: Candidate is the candidate pods' value, or
                              that of a MetricTemplate.
                            type: number
                          stable:
                            description: Stable is the stable pods' value. It is absent
                              if there is none.
                            type: number
                        required:
                        - at
                        - candidate
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    stepWindows:
                      description: StepWindows counts the windows with data since
                        this step's pods finished their warmup.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    test:
                      description: Test is set for a test that has had an attempt.
                      properties:
                        attempts:
                          description: Attempts counts those that have ended.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        failed:
                          description: Failed is set once an attempt has failed.
                          type: boolean
                        passedStep:
                          description: PassedStep is the latest step in which the
                            test passed on all of the step's pods, or zero.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        result:
                          description: Result describes the latest attempt that passed
                            or failed.
                          type: string
                      required:
                      - attempts
                      type: object
                    unmeasured:
                      description: Unmeasured says which candidate pods had no data
                        in the latest measurement, although others had.
                      type: string
                    value:
                      description: Value is the latest value of a check's MetricTemplate.
                      type: string
                    windows:
                      description: Windows counts the windows that had data.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                  required:
                  - message
                  - name
                  - outcome
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              conditions:
                description: Conditions has one condition, Promoted, which is Unknown
                  until the run ends.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              gate:
                description: Gate is the Gate's spec as it was when the run started.
                  Later edits do not affect the run.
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
                    description: Checks judge the candidate by its metrics, or by
                      tests.
                    items:
                      description: Check is one way of judging a candidate. It has
                        one of Compare, TemplateRef and Test.
                      properties:
                        compare:
                          description: Compare compares the candidate pods with the
                            stable pods.
                          properties:
                            above:
                              description: |-
                                Above is the value above which a request is bad: a duration, or a number in quotes in the histogram's own unit. For
                                a classic histogram it must be a bucket edge.
                              maxLength: 32
                              type: string
                            bad:
                              description: Bad is a series selector for counters of
                                failed requests.
                              maxLength: 2048
                              type: string
                            container:
                              description: 'Container limits Resource to one container.
                                Default: all of a pod''s containers together.'
                              maxLength: 63
                              type: string
                            datadog:
                              description: |-
                                Datadog names a MetricTemplate with the provider datadog, whose address and Secret are used in place of Prometheus.
                                Its query is not. Bad, Total, Gauge and Rate are then metrics with tags, as in "requests{status:5*}".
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
                            gauge:
                              description: Gauge is a series selector for a gauge,
                                such as the length of a queue. A pod's series are
                                added up.
                              maxLength: 2048
                              type: string
                            histogram:
                              description: Histogram is a series selector for a classic
                                or native histogram, without _bucket.
                              maxLength: 2048
                              type: string
                            mean:
                              description: Mean is a series selector for a histogram
                                or a summary, without _sum or _count. Its mean is
                                compared.
                              maxLength: 2048
                              type: string
                            minTraffic:
                              description: |-
                                MinTraffic applies to a comparison of bad requests. The check fails if a ready candidate pod keeps serving less than
                                this share of the requests that it should. It is at most 0.5, and zero turns that off.
                                Default: 0.05.
                              minimum: 0
                              type: number
                            negligible:
                              description: |-
                                Negligible is a value below which the candidate passes, whatever the stable pods have. For bad requests it is a
                                share of at most 0.5, with the default 0.001. Otherwise it is in the metric's unit, with the default 0.
                              minimum: 0
                              type: number
                            rate:
                              description: Rate is a series selector for a counter.
                                Each pod's increase per second is compared.
                              maxLength: 2048
                              type: string
                            resource:
                              description: Resource compares the use of CPU, in cores,
                                or of memory, in bytes. It reads metrics.k8s.io and
                                needs no Prometheus.
                              enum:
                              - cpu
                              - memory
                              type: string
                            sides:
                              description: Sides tells the candidate's series from
                                the stable ones by a label, for series from a proxy
                                that have no pod label.
                              properties:
                                candidate:
                                  description: |-
                                    Candidate is a regular expression for the label's value on the candidate's series. It may contain names such as
                                    target, service and namespace, as in "{{ target }}".
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                                label:
                                  description: Label is the label's name.
                                  maxLength: 128
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                                  type: string
                                namespaceLabel:
                                  description: |-
                                    NamespaceLabel is the label that has the namespace of the pods which served the requests. With it, the query is
                                    limited to the rollout's namespaces. It has Refit's credentials for Prometheus only if the label is one of
                                    canary-analyzer's --prometheus-proxy-namespace-labels.
                                  maxLength: 128
                                  pattern: ^[a-zA-Z_][a-zA-Z0-9_]*$
                                  type: string
                                stable:
                                  description: Stable is the same for the stable series,
                                    as in "{{ target }}-primary".
                                  maxLength: 512
                                  minLength: 1
                                  type: string
                              required:
                              - candidate
                              - label
                              - stable
                              type: object
                            tolerance:
                              description: |-
                                Tolerance is how many times worse than the stable pods the candidate may measure. The check never passes above it,
                                and never fails below it. Default: 1.5 for bad requests, and otherwise 1.2.
                              maximum: 100
                              minimum: 1
                              type: number
                            total:
                              description: Total is a series selector for counters
                                of all requests.
                              maxLength: 2048
                              type: string
                            worse:
                              description: 'Worse says in which direction a Gauge,
                                Rate, Mean or Resource is worse. Default: Higher.'
                              enum:
                              - Higher
                              - Lower
                              - Either
                              type: string
                          type: object
                        dryRun:
                          description: DryRun records the check's result in the GateRun.
                            The result neither rejects a candidate nor makes a step
                            wait.
                          type: boolean
                        failOnly:
                          description: FailOnly lets the check reject a candidate,
                            but never makes a step wait for it.
                          type: boolean
                        name:
                          description: Name identifies the check in messages and in
                            the GateRun.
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
                        test:
                          description: Test runs a Job or calls a webhook.
                          properties:
                            cronJobRef:
                              description: |-
                                CronJobRef names a CronJob, usually a suspended one, from whose template a Job is made. The CronJob must have the
                                annotation refit.dev/test: "true". The Job runs in the CronJob's namespace.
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
                            timeout:
                              description: 'Timeout limits one attempt. Default: 10m
                                for a Job, and 1m for a webhook.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                              type: string
                            webhook:
                              description: Webhook is called with Flagger's payload.
                              properties:
                                metadata:
                                  additionalProperties:
                                    type: string
                                  description: Metadata is included in the request's
                                    body. In a value, $(NAME) stands for one of the
                                    test's variables.
                                  maxProperties: 32
                                  type: object
                                url:
                                  description: URL is where the request is sent.
                                  maxLength: 2048
                                  type: string
                              required:
                              - url
                              type: object
                            when:
                              description: 'When says when the test runs. Default:
                                BeforeNextStep.'
                              enum:
                              - BeforeNextStep
                              - Throughout
                              type: string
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
                    description: 'Deadline is how long a step waits for inconclusive
                      checks, after its soak time. Default: 30m.'
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  interval:
                    description: 'Interval is the length of the windows in which checks
                      measure. Default: 30s.'
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  onInconclusive:
                    description: 'OnInconclusive says what happens at the deadline.
                      Default: Hold.'
                    enum:
                    - Hold
                    - Proceed
                    - RollBack
                    type: string
                  readyTimeout:
                    description: 'ReadyTimeout is how long a candidate pod may stay
                      unready before the run fails. Default: 5m.'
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
                        approvers:
                          description: Approvers limits who may give that approval.
                            Without it, anyone who may edit the rollout can.
                          properties:
                            groups:
                              description: Groups lets any member of one of these
                                groups approve.
                              items:
                                type: string
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                            notAuthor:
                              description: NotAuthor forbids approving one's own change.
                              type: boolean
                            users:
                              description: Users are names as the API server authenticates
                                them. kubectl auth whoami shows yours.
                              items:
                                type: string
                              maxItems: 64
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        hold:
                          description: 'Hold is the soak time: how long the step lasts
                            at least, once its pods are all ready. Default: 0s.'
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        namespaceSelector:
                          description: NamespaceSelector picks the step's new candidate
                            pods from some namespaces only. Pods then counts within
                            those.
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
                          description: 'Pods is how many pods run the candidate in
                            this step: a count, or a percentage rounded up.'
                          maxLength: 8
                          maximum: 2147483647
                          minimum: -2147483648
                          x-kubernetes-int-or-string: true
                      required:
                      - pods
                      type: object
                    maxItems: 50
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  warmup:
                    description: 'Warmup is how long checks ignore a pod''s requests
                      after the pod becomes ready. Default: 1m.'
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                    type: string
                  windows:
                    description: |-
                      Windows, if there are any, are the only times at which a run starts, a step widens or a promote command acts.
                      Rollbacks go on at any time.
                    items:
                      description: Window is a recurring period in which runs may
                        start and widen.
                      properties:
                        duration:
                          description: Duration is how long it stays open.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        schedule:
                          description: Schedule says when the window opens, in the
                            five fields of cron, as in "0 9 * * 1-5".
                          maxLength: 128
                          type: string
                        timeZone:
                          description: 'TimeZone is that of Schedule, as in Europe/Paris.
                            Default: UTC.'
                          maxLength: 64
                          type: string
                      required:
                      - duration
                      - schedule
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - steps
                type: object
              health:
                description: |-
                  Health is what the pod health check has found. While the run is under way, it follows the pods within a minute.
                  Afterwards it is what the check had found at the last verdict.
                properties:
                  candidate:
                    description: Candidate counts the candidate pods.
                    properties:
                      crashing:
                        description: Crashing is how many have a container that has
                          exited repeatedly.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      oomKilled:
                        description: OOMKilled is how many have a container that was
                          killed for lack of memory.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      pods:
                        description: Pods is how many pods run the revision.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      ready:
                        description: Ready is how many of those pods are ready.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      restarted:
                        description: Restarted is how many have a container that has
                          exited at least once.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    required:
                    - crashing
                    - pods
                    - ready
                    type: object
                  stable:
                    description: Stable counts the stable pods.
                    properties:
                      crashing:
                        description: Crashing is how many have a container that has
                          exited repeatedly.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      oomKilled:
                        description: OOMKilled is how many have a container that was
                          killed for lack of memory.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      pods:
                        description: Pods is how many pods run the revision.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      ready:
                        description: Ready is how many of those pods are ready.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      restarted:
                        description: Restarted is how many have a container that has
                          exited at least once.
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    required:
                    - crashing
                    - pods
                    - ready
                    type: object
                required:
                - candidate
                - stable
                type: object
              holdStartedAt:
                description: HoldStartedAt is when the step's soak time began, which
                  is when its pods were all ready.
                format: date-time
                type: string
              inconclusiveSince:
                description: InconclusiveSince is when the step began to wait for
                  nothing but inconclusive checks. The deadline counts from then.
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
                description: Phase is Pending, Running, Promoted, Rejected or Superseded.
                type: string
              podLimit:
                description: |-
                  PodLimit is set while a step has fewer pods than it asks for. A check looks worse on the candidate pods so far, and
                  the step adds only enough to show whether the revision or those pods are the cause.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              podProblem:
                description: PodProblem says what is wrong with one of the candidate
                  pods that are not ready, while the run is under way.
                type: string
              step:
                description: Step is the current step, from 1.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              verdict:
                description: Verdict is the latest decision.
                properties:
                  action:
                    description: Action is Allow, Promote or RollBack.
                    enum:
                    - Allow
                    - Promote
                    - RollBack
                    type: string
                  message:
                    description: Message is the cause, in a sentence.
                    type: string
                  namespaces:
                    description: |-
                      Namespaces has the namespace selector of each step so far, if any step has one. Only pods that the last selector
                      matches may get the candidate. Checks measure only pods that one of the selectors matches.
                    items:
                      description: |-
                        A label selector is a label query over a set of resources. The result of matchLabels and
                        matchExpressions are ANDed. An empty label selector matches all objects. A null
                        label selector matches no objects.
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
                    type: array
                    x-kubernetes-list-type: atomic
                  pods:
                    description: Pods is how many pods may run the candidate under
                      Allow.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  reason:
                    description: Reason is the cause, in one CamelCase word.
                    type: string
                  restricted:
                    description: Restricted is set while a step is left that only
                      some users may approve.
                    type: boolean
                  sequence:
                    description: Sequence orders a run's verdicts. A rollout ignores
                      a verdict that is not newer than the one it has.
                    format: int64
                    type: integer
                  windows:
                    description: Windows are the Gate's. A promote command waits for
                      one of them to open.
                    items:
                      description: Window is a recurring period in which runs may
                        start and widen.
                      properties:
                        duration:
                          description: Duration is how long it stays open.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,3})?(ms|s|m|h)){1,4}$
                          type: string
                        schedule:
                          description: Schedule says when the window opens, in the
                            five fields of cron, as in "0 9 * * 1-5".
                          maxLength: 128
                          type: string
                        timeZone:
                          description: 'TimeZone is that of Schedule, as in Europe/Paris.
                            Default: UTC.'
                          maxLength: 64
                          type: string
                      required:
                      - duration
                      - schedule
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - action
                - message
                - reason
                - sequence
                type: object
              warned:
                description: Warned lists the reasons for waiting that this step has
                  already sent an alert about, so that each is sent once.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              watchedAt:
                description: |-
                  WatchedAt is a recent time at which the rollout reported its pods, while a soak time or a deadline is running.
                  If the reports stop, both are extended by the time since then.
                format: date-time
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
