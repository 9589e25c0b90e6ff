package templatediff

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

type edit = func(*corev1.PodTemplateSpec)

func list(cpu, memory string) corev1.ResourceList {
	values := corev1.ResourceList{}
	for name, text := range map[corev1.ResourceName]string{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory} {
		if text != "" {
			values[name] = resource.MustParse(text)
		}
	}
	return values
}

func sized(requests, limits corev1.ResourceList) edit {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: requests, Limits: limits}
	}
}

func annotate(key string) edit {
	return func(t *corev1.PodTemplateSpec) { Key{Name: key}.Set(&t.ObjectMeta, "new") }
}

func label(key string) edit {
	return func(t *corev1.PodTemplateSpec) { Key{Label: true, Name: key}.Set(&t.ObjectMeta, "new") }
}

func both(edits ...edit) edit {
	return func(t *corev1.PodTemplateSpec) {
		for _, edit := range edits {
			edit(t)
		}
	}
}

func TestWhatARunningPodCanTake(t *testing.T) {
	const resources = "spec.containers[0].resources"
	none := both()
	burstable := sized(list("1", "1Gi"), list("2", "2Gi"))
	readsLimit := func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Env = []corev1.EnvVar{
			{
				Name:      "GOMEMLIMIT",
				ValueFrom: &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.memory"}},
			},
		}
	}
	restartsForMemory := func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{
			{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer},
		}
	}
	initReads := func(t *corev1.PodTemplateSpec) {
		t.Spec.InitContainers = []corev1.Container{{Name: "setup", Env: []corev1.EnvVar{
			{
				Name:      "MODE",
				ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['mode']"}},
			},
		}}}
	}
	spreads := func(t *corev1.PodTemplateSpec) {
		t.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MatchLabelKeys: []string{"version"}}}
	}
	for name, c := range map[string]struct {
		start, edit edit
		// fixed is empty if the change can be made in place.
		fixed string
	}{
		"the first label": {none, label("a"), ""},
		"the last annotation removed": {
			annotate("a"), func(t *corev1.PodTemplateSpec) { t.Annotations = nil }, "",
		},
		"kubectl rollout restart": {
			none, annotate("kubectl.kubernetes.io/restartedAt"),
			"metadata.annotations[kubectl.kubernetes.io/restartedAt]",
		},
		"a checksum removed": {
			annotate("checksum/a"), func(t *corev1.PodTemplateSpec) { t.Annotations = nil },
			"metadata.annotations[checksum/a]",
		},
		"a checksum that stays": {annotate("checksum/a"), annotate("b"), ""},
		"an annotation that nothing is known of": {
			none, annotate("example.com/hash"), "metadata.annotations[example.com/hash]",
		},
		"Reloader's annotation": {
			none, annotate("reloader.stakater.com/last-reloaded-from"),
			"metadata.annotations[reloader.stakater.com/last-reloaded-from]",
		},
		"an annotation that Prometheus reads": {none, annotate("prometheus.io/port"), ""},
		"a listed annotation":                 {none, annotate("exact"), "metadata.annotations[exact]"},
		"one that only begins like it":        {none, annotate("exactly"), ""},
		"a listed prefix":                     {none, annotate("vault.io/role"), "metadata.annotations[vault.io/role]"},
		"a label named like one":              {none, label("exact"), ""},
		"an AppArmor profile": {
			none, annotate("container.apparmor.security.beta.kubernetes.io/app"),
			"metadata.annotations[container.apparmor.security.beta.kubernetes.io/app]",
		},
		"a label that placed the pod":           {spreads, label("version"), "metadata.labels[version]"},
		"a label that an init container read":   {initReads, label("mode"), "spec.initContainers[0].env[MODE]"},
		"an annotation of that name":            {initReads, annotate("mode"), ""},
		"other sizes":                           {burstable, sized(list("500m", "1Gi"), list("2", "3Gi")), ""},
		"limits that requests follow":           {sized(nil, list("1", "1Gi")), sized(nil, list("2", "1Gi")), ""},
		"a limit removed":                       {burstable, sized(list("1", "1Gi"), list("", "2Gi")), resources},
		"a limit added, which cannot be undone": {sized(list("1", ""), nil), sized(list("1", ""), list("2", "")), resources},
		"becoming Guaranteed":                   {burstable, sized(list("2", "2Gi"), list("2", "2Gi")), resources},
		"becoming BestEffort":                   {sized(list("1", ""), nil), sized(list("0", ""), nil), resources},
		"another resource": {burstable, func(t *corev1.PodTemplateSpec) {
			t.Spec.Containers[0].Resources.Limits[corev1.ResourceEphemeralStorage] = resource.MustParse("1Gi")
		}, resources},
		"a Windows pod": {
			both(burstable, func(t *corev1.PodTemplateSpec) { t.Spec.OS = &corev1.PodOS{Name: corev1.Windows} }),
			sized(list("1", "1Gi"), list("3", "2Gi")), resources,
		},
		"a limit that env would not follow": {
			both(burstable, readsLimit), sized(list("1", "1Gi"), list("2", "3Gi")),
			"spec.containers[0].env[GOMEMLIMIT]",
		},
		"the same with a restart": {
			both(burstable, readsLimit, restartsForMemory), sized(list("1", "1Gi"), list("2", "3Gi")), "",
		},
		"a limit that env does not read": {both(burstable, readsLimit), sized(list("1", "1Gi"), list("3", "2Gi")), ""},
	} {
		from := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}}}
		c.start(from)
		to := from.DeepCopy()
		c.edit(to)
		diff, err := Between(
			from,
			to,
			AnnotationRules{
				InPlace: []string{"a", "b", "mode", "exact*", "vault.io/*", "checksum/*"},
				Restart: []string{"exact", "vault.io/*"},
			},
		)
		if got := strings.TrimPrefix(diff.Obstacle(), "spec.template."); got != c.fixed || diff.Empty() || err != nil {
			t.Errorf("%s: got %+v and %v, want %q fixed", name, diff, err, c.fixed)
		}
	}
}
