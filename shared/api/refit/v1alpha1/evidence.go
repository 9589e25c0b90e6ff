package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// HealthEvidence compares the health of the candidate pods with that of the stable pods of the same workloads.
type HealthEvidence struct {
	// Candidate counts the candidate pods.
	Candidate SideHealth `json:"candidate"`
	// Stable counts the stable pods.
	Stable SideHealth `json:"stable"`
}

// SideHealth counts the pods of one side. It counts only exits of the containers that the rollout looks after, since
// the run began. The restart that an in-place update causes is not counted.
type SideHealth struct {
	// Pods is how many pods run the revision.
	Pods int32 `json:"pods"`
	// Ready is how many of those pods are ready.
	Ready int32 `json:"ready"`
	// Crashing is how many have a container that has exited repeatedly.
	Crashing int32 `json:"crashing"`
	// Restarted is how many have a container that has exited at least once.
	// +optional
	Restarted int32 `json:"restarted,omitempty"`
	// OOMKilled is how many have a container that was killed for lack of memory.
	// +optional
	OOMKilled int32 `json:"oomKilled,omitempty"`
}

// Outcome is the result of a check.
type Outcome string

// The outcomes.
const (
	OutcomePass         Outcome = "Pass"
	OutcomeFail         Outcome = "Fail"
	OutcomeInconclusive Outcome = "Inconclusive"
)

// CheckEvidence is everything that one check has measured in a run.
type CheckEvidence struct {
	// Name is the check's name.
	Name string `json:"name"`
	// Outcome is Pass, Fail or Inconclusive.
	Outcome Outcome `json:"outcome"`
	// Message explains the result, and says what would change it.
	Message string `json:"message"`
	// Queries are the latest queries that were sent to Prometheus, with long lists of pods shortened.
	// +optional
	// +listType=atomic
	Queries []string `json:"queries,omitempty"`
	// Problem says why the latest measurement gave no data.
	// +optional
	Problem string `json:"problem,omitempty"`
	// Cursor is the end of the last window that was counted. Nothing before it is counted again.
	// +optional
	Cursor *metav1.MicroTime `json:"cursor,omitempty"`
	// AttemptedAt is the end of the period that the latest measurement tried to read.
	// +optional
	AttemptedAt *metav1.MicroTime `json:"attemptedAt,omitempty"`
	// Windows counts the windows that had data.
	// +optional
	Windows int32 `json:"windows,omitempty"`
	// StepWindows counts the windows with data since this step's pods finished their warmup.
	// +optional
	StepWindows int32 `json:"stepWindows,omitempty"`

	// Comparison is set for a compare check.
	// +optional
	Comparison *ComparisonEvidence `json:"comparison,omitempty"`
	// Value is the latest value of a check's MetricTemplate.
	// +optional
	Value string `json:"value,omitempty"`
	// Breaches counts the consecutive windows in which that value was out of range.
	// +optional
	Breaches int32 `json:"breaches,omitempty"`
}

// ComparisonEvidence is what a compare check has counted, and the state of its sequential tests.
type ComparisonEvidence struct {
	// Candidate counts the requests to candidate pods.
	Candidate Requests `json:"candidate"`
	// Stable counts the requests to stable pods.
	Stable Requests `json:"stable"`
	// Ratio estimates the candidate's share of bad requests as a multiple of the stable pods' share, within the same
	// windows and workloads. It is absent until the stable pods have had a bad request.
	// +optional
	Ratio string `json:"ratio,omitempty"`
	// Scores are internal state, which lets a run go on after a restart.
	Scores Scores `json:"scores"`
}

// Requests counts the requests to one side.
type Requests struct {
	// Bad counts the requests that failed or were slow.
	Bad int64 `json:"bad"`
	// Total counts all requests.
	Total int64 `json:"total"`
}

// Scores are the state of a comparison's sequential tests, which docs/design/judging.md explains.
type Scores struct {
	// Bets counts the windows that had a bad request.
	// +optional
	Bets int32 `json:"bets,omitempty"`
	// Worse has the scores that grow if the candidate is worse: first over all workloads, then for single workloads.
	// +optional
	// +listType=atomic
	Worse []Suspicion `json:"worse,omitempty"`
	// NoWorse has the scores that grow if the candidate is no worse.
	// +optional
	// +listType=atomic
	NoWorse []float64 `json:"noWorse,omitempty"`
	// Negligible is the score that grows if the candidate's share of bad requests is too small to matter.
	// +optional
	Negligible float64 `json:"negligible,omitempty"`
	// Cleared is set once NoWorse has reached its goal. It is unset again if NoWorse falls far below that.
	// +optional
	Cleared bool `json:"cleared,omitempty"`
	// Ratio has the two sums of the Mantel-Haenszel estimate of the ratio between the sides.
	// +optional
	Ratio RatioSums `json:"ratio,omitzero"`
}

// Suspicion is the evidence that the candidate is worse, in one workload or in all.
type Suspicion struct {
	// Workload names the workload. It is empty for all workloads together.
	// +optional
	Workload string `json:"workload,omitempty"`
	// Wealth has the score of each sequential test. One test suits rare errors, and the other frequent ones.
	// +listType=atomic
	Wealth []float64 `json:"wealth"`
	// Disasters counts the latest consecutive windows in which the candidate was plainly broken.
	// +optional
	Disasters int32 `json:"disasters,omitempty"`
	// Candidate counts the requests to candidate pods since this entry was made.
	Candidate Requests `json:"candidate"`
	// Stable counts the requests to stable pods since then.
	Stable Requests `json:"stable"`
}

// RatioSums are a ratio's numerator and denominator.
type RatioSums struct {
	// Candidate is the numerator.
	Candidate float64 `json:"candidate"`
	// Stable is the denominator.
	Stable float64 `json:"stable"`
}
