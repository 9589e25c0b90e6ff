// Package routers holds the test that every router passes, on a real API server with the real CRDs.
package routers
