package process_test

import (
	"os"
	"syscall"
	"testing"
)

func TestAChildDiesWithItsSupervisor(t *testing.T) {
	const variable = "PROCESS_TEST_LIFELINE"
	if fifo := os.Getenv(variable); fifo != "" {
		spec := shell(t, `exec 3>`+fifo+`; echo up; exec sleep 60`)
		startAndAwait(t, spec)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}

	fifo, awaitDeath := lifeline(t)
	supervisor := shell(t, "")
	supervisor.Path, supervisor.Args = os.Args[0], []string{"-test.run=^" + t.Name() + "$"}
	supervisor.Env = []string{variable + "=" + fifo, "TMPDIR=" + t.TempDir()}
	<-start(t, supervisor).Done()
	awaitDeath()
}
