// Package stats decides whether the candidate pods measure worse than the stable pods. It is pure.
// docs/design/judging.md explains the method, and has the error rates that package simulation measures.
//
// Observe (test.go) adds one window to a comparison's sums:
//
//   - baseline.go records what each stable pod measures. That shows how much pods of one revision differ,
//     and what to expect of a pod once it has been updated in place (expectations.go).
//   - tally.go sums up what the candidate pods measured, and what was expected of them from the stable pods at the same
//     moments. The ratio of the two is what the tolerance limits.
//   - idle.go looks for a candidate pod that serves nothing, and so has no bad requests either.
//   - negligible.go scores a candidate with so few bad requests that their ratio does not matter.
//
// Result (result.go) reads the sums. It asks two questions about the ratio (certainty.go): could it be the chance of
// which requests failed, and could it be the chance of which pods were picked (spread.go)? The rules that follow from
// the answers are in fail.go and pass.go.
package stats
