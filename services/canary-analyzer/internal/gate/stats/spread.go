package stats

import (
	"math"

	refit "refit.dev/shared/api/refit/v1alpha1"
)

// spread says how much pods of one revision differ: the standard deviation of the logarithm of their factors. With a
// few pods that is uncertain itself, so it is kept as several values, each with its probability.
type spread []possibleSpread

type possibleSpread struct{ deviation, probability float64 }

// priorSpread is what is assumed until the stable pods show otherwise. Error rates differ more than gauges do.
func (t Test) priorSpread() spread {
	if t.CountsRequests {
		return spread{{0.05, 0.3}, {0.15, 0.25}, {0.3, 0.2}, {0.5, 0.17}, {0.8, 0.07}, {1.3, 0.01}}
	}
	return spread{{0.02, 0.2}, {0.05, 0.25}, {0.1, 0.25}, {0.15, 0.15}, {0.22, 0.1}, {0.35, 0.04}, {0.7, 0.01}}
}

// spreadOf updates the prior with the difference between each pod and the next of its workload.
//
// The differences are taken to follow Student's t distribution. Under a normal one, a single pod on a bad node would
// make all pods seem to differ widely, and no run could be decided.
func (t Test) spreadOf(baseline *refit.Baseline) spread {
	// minExpected is how many independent bad requests a pod's past must have for its factor to say anything.
	const minExpected = 2
	dispersion := dispersionOf(baseline)
	result := t.priorSpread()
	for _, workload := range baseline.Workloads {
		for i := 1; i < len(workload.Pods); i++ {
			a, b := workload.Pods[i-1], workload.Pods[i]
			least := min(a.Expected, b.Expected)
			if least == 0 || (t.CountsRequests && least < minExpected*dispersion) {
				continue
			}
			difference := math.Log(t.rawFactor(a, dispersion) / t.rawFactor(b, dispersion))
			noise := t.noise(a, dispersion) + t.noise(b, dispersion)
			result.update(func(deviation float64) float64 { return studentDensity(difference, 2*deviation*deviation+noise) })
		}
	}
	return result
}

// studentDensity is proportional to the density at x of Student's t with six degrees of freedom and this variance.
func studentDensity(x, variance float64) float64 {
	base := 1 + x*x/(4*variance)
	return 1 / (base * base * base * math.Sqrt(base*variance))
}

// update applies Bayes' rule.
func (s spread) update(likelihood func(deviation float64) float64) {
	var sum float64
	for i := range s {
		s[i].probability *= likelihood(s[i].deviation)
		sum += s[i].probability
	}
	for i := range s {
		s[i].probability /= sum
	}
}

func (s spread) variance() (mean float64) {
	for _, each := range s {
		mean += each.probability * each.deviation * each.deviation
	}
	return mean
}

// chanceOf is the probability that an estimate is off by at least gap. Its variance is fixed, plus perPod times the
// variance between pods.
func (s spread) chanceOf(gap, fixed, perPod float64) (chance float64) {
	for _, each := range s {
		chance += each.probability * normalTail(gap/math.Sqrt(fixed+perPod*each.deviation*each.deviation))
	}
	return chance
}

// normalTail is the probability that a standard normal variable exceeds z.
func normalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }
