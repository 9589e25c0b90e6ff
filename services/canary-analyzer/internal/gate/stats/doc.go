// Package stats compares the candidate's share of bad requests with the stable one, window by window. It is pure.
//
// An ordinary significance test is valid only if it is looked at once, and a Gate looks after every window. So this
// package uses sequential tests, built on e-values: https://arxiv.org/abs/2210.01948
//
// In each window it asks what share of all the bad requests came from one side. If the candidate pods serve a tenth of
// the traffic and are healthy, that share should be near a tenth. An outage that hits both sides alike leaves the share
// as it is. The ratio of the share seen to the share expected is the window's "excess" (window.go).
//
// Each test keeps a score, which every window multiplies by 1 + weight*(excess-1). If the hypothesis under test is
// true, the excess is at most 1 on average, so the chance that a score ever grows twentyfold is at most one in twenty.
// The stored field for a score is called wealth, as in the literature.
//
// A window moves a score no further for a thousand bad requests than for ten with the same share. A burst of errors,
// which are not independent, therefore cannot decide a test alone.
//
// There are three tests (test.go), and result.go reads them:
//
//   - worse: the candidate's share is over the tolerance. This fails a check.
//   - no worse: it is under twice the tolerance. This passes a check.
//   - negligible: it is too small to matter, whatever the stable share. This passes one too.
package stats
