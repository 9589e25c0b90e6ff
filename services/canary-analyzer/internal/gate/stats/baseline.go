package stats

import (
	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// maxBaselinePods bounds the size of a GateRun. A pod beyond it is treated as one with no past.
	maxBaselinePods = 128
	// maxDispersion keeps one burst of errors on a stable pod from making every later window count for nothing.
	maxDispersion = 100
)

// ObservePast adds the stable pods of a window to the baseline. It is for the windows from before the run.
func (t Test) ObservePast(evidence *refit.ComparisonEvidence, window Window) {
	baseline := &evidence.Scores.Baseline
	for _, workload := range window.Workloads {
		// One pod alone shows nothing about how pods differ.
		if len(workload.Stable) < 2 {
			continue
		}
		pods, records := recordsOf(baseline, workload)
		t.learn(baseline, pods, records)
		t.learnIdleness(pods, records)
	}
}

// recordsOf returns the workload's stable pods that have a record, with those records. It adds records up to the limit.
func recordsOf(baseline *refit.Baseline, workload Workload) (pods []Pod, records []*refit.BaselinePod) {
	free := maxBaselinePods
	for _, each := range baseline.Workloads {
		free -= len(each.Pods)
	}
	own := findWorkload(baseline, workload.Name)
	if own == nil {
		if free < 2 {
			return nil, nil
		}
		baseline.Workloads = append(baseline.Workloads, refit.BaselineWorkload{Name: workload.Name})
		own = &baseline.Workloads[len(baseline.Workloads)-1]
	}
	for _, pod := range workload.Stable {
		if free > 0 && findPod(own.Pods, pod) == nil {
			own.Pods = append(own.Pods, refit.BaselinePod{ID: pod.ID})
			free--
		}
	}
	for _, pod := range workload.Stable {
		if record := findPod(own.Pods, pod); record != nil {
			pods = append(pods, pod)
			records = append(records, record)
		}
	}
	return pods, records
}

func findWorkload(baseline *refit.Baseline, name string) *refit.BaselineWorkload {
	for i := range baseline.Workloads {
		if baseline.Workloads[i].Name == name {
			return &baseline.Workloads[i]
		}
	}
	return nil
}

func findPod(records []refit.BaselinePod, pod Pod) *refit.BaselinePod {
	for i := range records {
		if records[i].ID == pod.ID {
			return &records[i]
		}
	}
	return nil
}

// learn adds one window to the records of a workload's stable pods.
//
// What an average pod would have had is worked out from all of them, each divided by its factor so far. It therefore
// stays the same when a pod that was better or worse than the others leaves the stable side.
func (t Test) learn(baseline *refit.Baseline, pods []Pod, records []*refit.BaselinePod) {
	dispersion := dispersionOf(baseline)
	exposures := make([]float64, len(pods))
	var sum, exposure float64
	for i, pod := range pods {
		exposures[i] = pod.Count * t.rawFactor(*records[i], dispersion)
		exposure += exposures[i]
		sum += pod.Sum
	}
	if exposure == 0 {
		return
	}
	average := sum / exposure
	var squares, ifIndependent float64
	for i, pod := range pods {
		records[i].Observed += pod.Sum
		records[i].Expected += pod.Count * average
		records[i].Windows++

		predicted := exposures[i] * average
		squares += (pod.Sum - predicted) * (pod.Sum - predicted)
		ifIndependent += predicted * (1 - exposures[i]/exposure)
	}
	if t.CountsRequests && ifIndependent > 0 {
		baseline.Dispersion.Sum += min(squares/ifIndependent, maxDispersion)
		baseline.Dispersion.Count++
	}
}

// dispersionOf returns how many times more the bad requests vary than independent ones would. Errors that come ten at a
// time give 10.
func dispersionOf(baseline *refit.Baseline) float64 { return max(1, Value(baseline.Dispersion)) }

// rawFactor is how many times an average pod's value a pod has had. A little is added to both sums, so that a pod with
// no bad request so far does not get a factor of zero.
func (t Test) rawFactor(record refit.BaselinePod, dispersion float64) float64 {
	if record.Expected == 0 {
		return 1
	}
	padding := dispersion
	if !t.CountsRequests {
		padding = record.Expected / 1000
	}
	return (record.Observed + padding) / (record.Expected + padding)
}

// noise is the variance of the logarithm of a pod's factor that comes from having few bad requests to go by.
func (t Test) noise(record refit.BaselinePod, dispersion float64) float64 {
	if !t.CountsRequests {
		return 0
	}
	return dispersion / ((record.Observed+record.Expected)/2 + dispersion)
}
