package sandbox

import (
	"slices"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestChooseHierarchies(t *testing.T) {
	separate := func(name, root, options string) *mountinfo.Info {
		return &mountinfo.Info{FSType: "cgroup", Mountpoint: cgroupRoot + "/" + name, Root: root, VFSOptions: options}
	}
	cases := map[string]struct {
		mounts     []*mountinfo.Info
		membership string
		want       []hierarchy
	}{
		"version 2 uses the root, since a login session's cgroup holds processes": {
			mounts:     []*mountinfo.Info{{FSType: "cgroup2", Mountpoint: cgroupRoot, Root: "/"}},
			membership: "0::/user.slice/session-1.scope\n",
			want:       []hierarchy{{mountPoint: cgroupRoot, parent: cgroupRoot}},
		},
		"version 1 stays below its own cgroups, and passes over version 2 and unmounted trees": {
			mounts: []*mountinfo.Info{
				{FSType: "cgroup2", Mountpoint: cgroupRoot + "/unified", Root: "/"},
				separate("cpuset", "/", "rw,cpuset"),
				separate("cpu,cpuacct", "/", "rw,cpu,cpuacct"),
				separate("systemd", "/", "rw,xattr,name=systemd"),
			},
			membership: "4:rdma:/\n3:cpu,cpuacct:/jobs/a:b\n2:cpuset:/\n1:name=systemd:/init.scope\n0::/\n",
			want: []hierarchy{
				{mountPoint: cgroupRoot + "/cpu,cpuacct", controllers: "cpu,cpuacct", parent: cgroupRoot + "/cpu,cpuacct/jobs/a:b"},
				{mountPoint: cgroupRoot + "/cpuset", controllers: "cpuset", parent: cgroupRoot + "/cpuset"},
				{mountPoint: cgroupRoot + "/systemd", controllers: "name=systemd", parent: cgroupRoot + "/systemd/init.scope"},
			},
		},
		"a container's mount begins at the container's cgroup": {
			mounts:     []*mountinfo.Info{separate("memory", "/docker/abc", "rw,memory")},
			membership: "1:memory:/docker/abc\n",
			want:       []hierarchy{{mountPoint: cgroupRoot + "/memory", controllers: "memory", parent: cgroupRoot + "/memory"}},
		},
	}
	for reason, c := range cases {
		t.Run(reason, func(t *testing.T) {
			if got := chooseHierarchies(c.mounts, c.membership); !slices.Equal(got, c.want) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}
