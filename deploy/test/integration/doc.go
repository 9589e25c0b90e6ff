// Package integration tests the four services together on the embedded stack, with simulated nodes.
//
// Start at rig_test.go, which starts the stack, and app_test.go, whose type app is one test's namespace and has most
// of the helpers. The tests run the binaries in bin, so run `make build` first.
package integration
