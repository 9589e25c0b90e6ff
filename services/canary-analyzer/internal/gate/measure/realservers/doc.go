// Package realservers tests package measure against real servers of Prometheus 2 and 3. It is a package of its own
// because Prometheus 3 has to be built, which make test should not wait for. make integration runs it.
package realservers
