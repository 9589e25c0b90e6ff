package inject

import (
	"fmt"
	"testing"
	"time"
)

func TestASidecarGetsOnlyATokenThatTheAPIServerWouldGiveIt(t *testing.T) {
	const (
		mount     = "volumeMounts: [{name: kube-api-access-x, mountPath: " + tokenPath + "}]"
		automatic = `{managedFields: [{fieldsV1: {"f:spec": {}}}]}`
		authored  = `{managedFields: [{fieldsV1: {"f:spec": {"f:volumes": {'k:{"name":"kube-api-access-x"}': {}}}}}]}`
	)
	for reason, test := range map[string]struct{ metadata, spec, containers, sidecar, want string }{
		"the plugin added the volume":    {metadata: automatic, want: "[kube-api-access-x]"},
		"the author wrote it in":         {metadata: authored, want: "[]"},
		"there is no telling who did":    {metadata: "{}", want: "[]"},
		"the pod turns the plugin off":   {metadata: automatic, spec: ", automountServiceAccountToken: false", want: "[]"},
		"one of its containers has none": {metadata: automatic, containers: ", {name: other}", want: "[]"},
		"the sidecar brings a token itself": {
			metadata: automatic, sidecar: ", volumeMounts: [{name: own, mountPath: " + tokenPath + "}]",
			want: "[own]",
		},
	} {
		text := fmt.Sprintf(
			"{metadata: %s, spec: {volumes: [{name: kube-api-access-x}], containers: [{name: app, %s}%s]%s}}",
			test.metadata,
			mount,
			test.containers,
			test.spec,
		)
		_, pod, _ := apply(t, text, func(in *Injection) {
			must(t, in.Add(revision(t, "set", "containers: [{name: side, image: side"+test.sidecar+"}]"), time.Unix(0, 0)))
		})
		var got []string
		for _, mount := range pod.Spec.Containers[0].VolumeMounts {
			got = append(got, mount.Name)
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("%s: the sidecar mounts %v, not %s", reason, got, test.want)
		}
	}
}
