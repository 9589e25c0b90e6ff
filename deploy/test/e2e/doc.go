// Package e2e tests Refit on a real kubelet, installed from its chart and its image archives. The
// tests need Linux, root and `make images`.
package e2e
