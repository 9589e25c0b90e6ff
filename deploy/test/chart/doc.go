// Package chart tests what the Helm chart renders, and the NATS cluster that it configures. It needs no API server.
package chart
