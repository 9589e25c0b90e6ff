package v1alpha1

// Scores are the running sums of a comparison, which docs/design/judging.md explains. Other versions of Refit keep
// other sums. The API server is told not to prune those, so that an old GateRun stays whole.
// +kubebuilder:pruning:PreserveUnknownFields
type Scores struct {
	// Baseline is what the stable pods have shown, before the run and during it.
	// +optional
	Baseline Baseline `json:"baseline,omitzero"`
	// Groups has the sums for all workloads together, and then for the single workloads that look worst.
	// +optional
	// +listType=atomic
	Groups []Group `json:"groups,omitempty"`
	// Uncompared is what the candidate pods have measured lately, if the stable pods have had no data since.
	// +optional
	Uncompared Amount `json:"uncompared,omitzero"`
	// Idle lists the candidate pods that serve almost no requests.
	// +optional
	// +listType=atomic
	Idle []IdlePod `json:"idle,omitempty"`
	// Pods is how many candidate pods the latest window had.
	// +optional
	Pods int32 `json:"pods,omitempty"`
	// Negligible is the score that grows if the candidate's share of bad requests is too small to matter.
	// +optional
	Negligible float64 `json:"negligible,omitempty"`
	// Cleared is set if the latest window with both sides showed the candidate to be within its tolerance.
	// +optional
	Cleared bool `json:"cleared,omitempty"`
}

// Amount is a sum, and what it is divided by to give a value: bad requests and all requests, for example.
type Amount struct {
	// Sum is the numerator.
	Sum float64 `json:"sum"`
	// Count is the denominator.
	Count float64 `json:"count"`
}

// Baseline records how pods that run the stable revision differ from each other, and from window to window.
type Baseline struct {
	// Workloads has the records of each workload's pods.
	// +optional
	// +listType=atomic
	Workloads []BaselineWorkload `json:"workloads,omitempty"`
	// Dispersion is how many times more the bad requests vary than independent ones would, summed over windows.
	// +optional
	Dispersion Amount `json:"dispersion,omitzero"`
}

// BaselineWorkload has the records of one workload's pods.
type BaselineWorkload struct {
	// Name names the workload.
	Name string `json:"name"`
	// Pods has a record for each pod.
	// +listType=atomic
	Pods []BaselinePod `json:"pods"`
}

// BaselinePod is what one pod measured while it ran the stable revision.
type BaselinePod struct {
	// ID is a hash of the pod's name and UID.
	ID string `json:"id"`
	// Observed is the sum of the pod's measurements.
	Observed float64 `json:"observed"`
	// Expected is what an average pod of the workload would have had in its place.
	Expected float64 `json:"expected"`
	// Windows counts the windows in which the pod was measured.
	Windows int32 `json:"windows"`
	// BusyWindows counts those in which it should have served enough requests to tell whether it was idle.
	// +optional
	BusyWindows int32 `json:"busyWindows,omitempty"`
	// IdleWindows counts those in which it then served almost none.
	// +optional
	IdleWindows int32 `json:"idleWindows,omitempty"`
}

// Group has the sums of one workload, or of all.
type Group struct {
	// Workload names the workload. It is empty for all workloads together.
	// +optional
	Workload string `json:"workload,omitempty"`
	// BrokenWindows counts the latest consecutive windows in which the candidate was plainly broken.
	// +optional
	BrokenWindows int32 `json:"brokenWindows,omitempty"`
	// All covers every warm candidate pod.
	All Tally `json:"all"`
	// Settled covers only the candidate pods that are well past their warm-up.
	// +optional
	Settled Tally `json:"settled,omitzero"`
	// Recent covers the last few windows.
	Recent Tally `json:"recent"`
}

// Tally sums up the windows in which both sides were measured.
type Tally struct {
	// Windows counts the windows. Like every sum here, it shrinks as old windows are forgotten.
	Windows float64 `json:"windows"`
	// Candidate is what the candidate pods measured.
	Candidate Amount `json:"candidate"`
	// Stable is what the stable pods measured.
	Stable Amount `json:"stable"`
	// Ratio gives the ratio between the sides, allowing for each pod's own past.
	Ratio RatioSums `json:"ratio"`
	// SecondHalf is the part of Ratio that comes from every second candidate pod.
	// +optional
	SecondHalf RatioSums `json:"secondHalf,omitzero"`
	// ExpectedIfTypical is what Ratio.Expected would be if no candidate pod had a past.
	ExpectedIfTypical float64 `json:"expectedIfTypical"`
	// ObservedSquares is the sum of the square of each window's Observed.
	ObservedSquares float64 `json:"observedSquares"`
	// ExpectedSquares is the sum of the square of each window's Expected.
	ExpectedSquares float64 `json:"expectedSquares"`
	// Products is the sum of each window's Observed times its Expected.
	Products float64 `json:"products"`
	// CandidatePods is the number of candidate pods, summed over the windows.
	CandidatePods float64 `json:"candidatePods"`
	// StablePods is the number of stable pods that they were compared with, summed over the windows.
	StablePods float64 `json:"stablePods"`
	// Unexplained is the share of the difference between pods that their pasts do not explain, summed over the windows.
	Unexplained float64 `json:"unexplained"`
}

// RatioSums are the sums of a Mantel-Haenszel estimate of a ratio.
type RatioSums struct {
	// Observed is the numerator: what the candidate pods measured.
	Observed float64 `json:"observed"`
	// Expected is the denominator: what the stable revision would have measured in their place.
	Expected float64 `json:"expected"`
	// Variance is that of Observed minus Expected, if the two sides are alike and bad requests are independent.
	Variance float64 `json:"variance"`
}

// IdlePod is a ready candidate pod that has served almost no requests in the latest windows.
type IdlePod struct {
	// Pod is the pod's namespace and name.
	Pod string `json:"pod"`
	// Windows counts those windows.
	Windows int32 `json:"windows"`
	// Served is how many requests it served in them.
	Served float64 `json:"served"`
	// Expected is how many it should have served.
	Expected float64 `json:"expected"`
}
