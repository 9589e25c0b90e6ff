// Package conformance holds the test that every router passes, on a real API server with the real CRDs.
//
// It is a module of its own so that the analyzer need not depend on the control plane that it runs on.
// Its path lies under the analyzer's, which lets it import the routers.
package conformance
