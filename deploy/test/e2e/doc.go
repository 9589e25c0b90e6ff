// Package e2e tests Refit on a real kubelet, installed from its chart and its image archives. The tests need Linux,
// root and `make images`.
//
// Start at e2e_test.go, which lists the tests in order. Package sandbox isolates them from the machine, package node
// runs the cluster, and package install runs Helm.
package e2e
