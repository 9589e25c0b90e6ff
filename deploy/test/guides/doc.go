// Package guides plays the commands of every page in docs/guides, as written, on the embedded stack.
// CONTRIBUTING.md says how to write a guide, and package manual parses them.
package guides
