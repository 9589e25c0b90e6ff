// Package simulation measures the judge on synthetic releases, and holds it to its targets. It has only tests.
// Run it with make judge.
package simulation
