// Package integration tests the four services together on the embedded stack.
package integration
