//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("a real kubelet needs Linux")

// Check reports that this system has no namespaces.
func Check() error { return errNotLinux }

// Run reports that this system has no namespaces.
func Run(context.Context, []string) (int, error) { return 0, errNotLinux }

// Init reports that this system has no namespaces.
func Init(context.Context) (int, error) { return 0, errNotLinux }

// InitContainer reports that this system has no namespaces.
func InitContainer(context.Context) (int, error) { return 0, errNotLinux }
