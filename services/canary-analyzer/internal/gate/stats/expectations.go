package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

const (
	// minPastWindows is how many windows of a gauge it takes to know what is usual for a pod.
	minPastWindows = 5
	// outlierFactor is how many times the median a stable pod must measure to be left out of what is typical. One pod on a
	// bad node would otherwise raise what is expected of every new pod, and hide a regression.
	outlierFactor = 4
	// maxShrinkage is how many standard errors a pod's factor may be moved towards the typical one. With no limit, a pod
	// on a bad node among pods that are all alike would be taken for one of them.
	maxShrinkage = 2
)

// expectations give each of a workload's pods a factor: how many times an average pod's value it should have.
type expectations struct {
	test       Test
	records    []refit.BaselinePod
	dispersion float64
	// podVariance is the variance of the logarithm of the pods' factors.
	podVariance float64
	// typical is the factor of a pod with no past.
	typical float64
}

func (t Test) expectationsFor(baseline *refit.Baseline, workload string, podVariance float64) expectations {
	e := expectations{test: t, dispersion: dispersionOf(baseline), podVariance: podVariance, typical: 1}
	own := findWorkload(baseline, workload)
	if own == nil || len(own.Pods) == 0 {
		return e
	}
	e.records = own.Pods
	factors := make([]float64, len(own.Pods))
	for i, record := range own.Pods {
		factors[i] = t.rawFactor(record, e.dispersion)
	}
	limit := outlierFactor * median(factors)
	var usual refit.Amount
	for _, factor := range factors {
		if factor <= limit {
			usual = plus(usual, refit.Amount{Sum: factor, Count: 1})
		}
	}
	e.typical = Value(usual)
	return e
}

// of returns a pod's factor, and the share of the difference between pods that its past leaves unexplained.
//
// A past with few bad requests is mostly chance. So the factor is moved towards the typical one: the less there is to
// go by, and the less that pods really differ, the further. This is an empirical Bayes estimate.
func (e expectations) of(pod Pod) (factor, unexplained float64) {
	record := findPod(e.records, pod)
	if record == nil || (!e.test.CountsRequests && record.Windows < minPastWindows) {
		return e.typical, 1
	}
	noise := e.test.noise(*record, e.dispersion)
	unexplained = noise / (noise + e.podVariance)
	difference := math.Log(e.test.rawFactor(*record, e.dispersion) / e.typical)
	shrinkage := min(math.Abs(difference)*unexplained, maxShrinkage*math.Sqrt(noise))
	return e.typical * math.Exp(difference-math.Copysign(shrinkage, difference)), unexplained
}
