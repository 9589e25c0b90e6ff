package bench

import (
	"fmt"

	"github.com/prometheus/procfs"

	"refit.dev/shared/bus"
)

// usage is what a process has taken since it started, as the kernel tells it.
type usage struct {
	cpuSeconds float64
	peakMiB    float64
	// programMiB is the resident part of the executable, which is counted in the peak.
	programMiB float64
}

func (c *cluster) usage() (map[bus.Service]usage, error) {
	all := map[bus.Service]usage{}
	for _, name := range bus.Services() {
		used, err := usageOf(c.stack.Service(name).PID())
		if err != nil {
			return nil, fmt.Errorf("reading what %s has used: %w", name, err)
		}
		all[name] = used
	}
	return all, nil
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, err := process.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := process.NewStatus()
	return usage{
		cpuSeconds: stat.CPUTime(),
		peakMiB:    float64(status.VmHWM) / (1 << 20),
		programMiB: float64(status.RssFile) / (1 << 20),
	}, err
}

// processIDs tells whether a service has restarted, which would have reset its usage.
func (c *cluster) processIDs() (ids []int) {
	for _, name := range bus.Services() {
		ids = append(ids, c.stack.Service(name).PID())
	}
	return ids
}
