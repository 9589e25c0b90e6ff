package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

const cgroupRoot = "/sys/fs/cgroup"

// hierarchy is one tree of cgroups. Version 1 has one for each set of controllers, and version 2
// has one in all.
type hierarchy struct {
	mountPoint string
	// controllers is a version 1 hierarchy's mount option, such as "cpu,cpuacct". Version 2 has none.
	controllers string
	// parent is the directory in which the sandbox's cgroup goes.
	parent string
}

func (h hierarchy) unified() bool { return h.controllers == "" }

func findHierarchies() ([]hierarchy, error) {
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(cgroupRoot))
	if err != nil {
		return nil, fmt.Errorf("listing cgroup mounts: %w", err)
	}
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	hierarchies := chooseHierarchies(mounts, string(membership))
	if len(hierarchies) == 0 {
		return nil, errors.New("no cgroups are mounted under " + cgroupRoot)
	}
	return hierarchies, nil
}

// chooseHierarchies takes the mounts under cgroupRoot and the text of /proc/self/cgroup.
//
// In version 1 the sandbox goes below this process's own cgroup, and so stays within its limits. In
// version 2 it goes below the root, since no other cgroup that holds a process can pass controllers
// on. A version 2 tree beside version 1 trees has no controller that a kubelet uses.
func chooseHierarchies(mounts []*mountinfo.Info, membership string) []hierarchy {
	for _, mount := range mounts {
		if mount.FSType == "cgroup2" && mount.Mountpoint == cgroupRoot {
			return []hierarchy{{mountPoint: cgroupRoot, parent: cgroupRoot}}
		}
	}
	var hierarchies []hierarchy
	for line := range strings.Lines(membership) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, own, _ := strings.Cut(rest, ":")
		first, _, _ := strings.Cut(controllers, ",")
		index := slices.IndexFunc(mounts, func(mount *mountinfo.Info) bool {
			return mount.FSType == "cgroup" && slices.Contains(strings.Split(mount.VFSOptions, ","), first)
		})
		if index < 0 {
			continue
		}
		mount := mounts[index]
		hierarchies = append(hierarchies, hierarchy{
			mountPoint:  mount.Mountpoint,
			controllers: controllers,
			// In a container, the mount may show only a branch of the tree.
			parent: filepath.Join(mount.Mountpoint, strings.TrimPrefix(own, mount.Root)),
		})
	}
	return hierarchies
}
