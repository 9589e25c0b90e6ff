// Command pause is the first process of every pod on the test node. It holds the pod's namespaces
// open until it is told to stop.
package main

import (
	"os"
	"os/signal"
	"syscall"
)

func main() {
	// In a pod that shares its process namespace, orphans become this process's children. Ignoring
	// SIGCHLD has the kernel reap them.
	signal.Ignore(syscall.SIGCHLD)

	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	<-stop
}
