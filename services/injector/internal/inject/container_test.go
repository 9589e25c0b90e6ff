package inject

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/shared/podupdate"
	"refit.dev/shared/sidecarset"
)

func env(container *corev1.Container) string {
	var all []string
	for _, variable := range container.Env {
		if variable.ValueFrom != nil && variable.ValueFrom.FieldRef != nil {
			variable.Value = variable.ValueFrom.FieldRef.FieldPath
		}
		all = append(all, variable.Name+"="+variable.Value)
	}
	return strings.Join(all, " ")
}

func want(t *testing.T, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("got  %s\nwant %s", got, wanted)
	}
}

func TestAHotSidecarBecomesTwoSlots(t *testing.T) {
	const hot = `{containers: [{name: %s, image: real, upgradeStrategy: {upgradeType: HotUpgrade, ` +
		`hotUpgradeEmptyImage: empty}}]}`
	_, pod, _ := admit(t, plainPod, revision(t, "a", fmt.Sprintf(hot, "mesh")), revision(t, "b", fmt.Sprintf(hot, "dns")))
	want(t, names(pod.Spec.Containers), "mesh-1 mesh-2 dns-1 dns-2 app")
	want(t, podupdate.Image(pod, "mesh-1")+" "+podupdate.Image(pod, "mesh-2"), "real empty")
	want(
		t,
		env(&pod.Spec.Containers[1]),
		"IS_INJECTED=true SIDECARSET_VERSION=metadata.annotations['version.sidecarset.kruise.io/mesh-2'] "+
			"SIDECARSET_VERSION_ALT=metadata.annotations['versionalt.sidecarset.kruise.io/mesh-2']",
	)
	want(t, pod.Annotations[sidecarset.WorkingAnnotation], `{"dns":"dns-1","mesh":"mesh-1"}`)
	for slot, versions := range map[string]string{"mesh-1": "1/0", "mesh-2": "0/1"} {
		want(
			t,
			pod.Annotations[sidecarset.VersionAnnotation(slot)]+"/"+pod.Annotations[sidecarset.PeerVersionAnnotation(slot)],
			versions,
		)
	}
}

func TestTransferredVariablesComeBeforeTheirFirstUse(t *testing.T) {
	const pod = `
metadata: {labels: {main: app}}
spec:
  containers:
  - {name: other, env: [{name: Z, value: wrong}]}
  - {name: app, env: [{name: Z, valueFrom: {fieldRef: {fieldPath: metadata.name}}},
      {name: A, value: $(Z)}, {name: OWN, value: theirs}, {name: LEFT}]}`
	const transfer = `transferEnv: [{sourceContainerName: absent, envName: LEFT},
	  {sourceContainerName: other, sourceContainerNameFrom: {fieldRef: {fieldPath: "metadata.labels['main']"}},
	    envName: A, envNames: [OWN, Z, MISSING]}]`
	for own, wanted := range map[string]string{
		"$(A)":  "OWN=mine Z=metadata.name A=$(Z) USE=$(A) IS_INJECTED=true",
		"$$(A)": "OWN=mine USE=$$(A) IS_INJECTED=true Z=metadata.name A=$(Z)",
	} {
		_, got, _ := admit(
			t,
			pod,
			revision(
				t,
				"a",
				`{containers: [{name: side, env: [{name: OWN, value: mine}, {name: USE, value: "`+own+`"}], `+transfer+`}]}`,
			),
		)
		want(t, env(&got.Spec.Containers[0]), wanted)
	}
}

func TestSharedMountsAndDevicesComeFromThePodsOwnContainers(t *testing.T) {
	_, pod, _ := admit(
		t,
		`
metadata: {}
spec:
  initContainers: [{name: setup, volumeMounts: [{name: init, mountPath: /init}]}]
  containers:
  - name: app
    env: [{name: POD, value: p}, {name: UNUSED}, {name: DIR, value: $(POD)/x}]
    volumeMounts: [{name: logs, mountPath: /logs, subPathExpr: $(DIR)}, {name: taken, mountPath: /own}]
    volumeDevices: [{name: disk, devicePath: /dev/a}, {name: late, devicePath: /own}]
  - name: second
    volumeMounts: [{name: loser, mountPath: /logs}, {name: host, mountPath: /host, mountPropagation: Bidirectional}]
    volumeDevices: [{name: disk, devicePath: /dev/b}]`,
		revision(t, "a", `{containers: [{name: plain, volumeMounts: [{name: private, mountPath: /private}]}]}`),
		revision(
			t,
			"b",
			`{containers: [{name: side, volumeMounts: [{name: own, mountPath: /own}], `+
				`shareVolumePolicy: {type: enabled}, shareVolumeDevicePolicy: {type: enabled}}]}`,
		),
	)
	side := podupdate.Container(pod, "side")
	mounts, err := json.Marshal(side.VolumeMounts)
	must(t, err)
	want(
		t,
		string(mounts),
		`[{"name":"own","mountPath":"/own"},{"name":"logs","mountPath":"/logs","subPathExpr":"$(DIR)"},`+
			`{"name":"host","mountPath":"/host","mountPropagation":"HostToContainer"}]`,
	)
	want(t, fmt.Sprint(side.VolumeDevices), "[{disk /dev/a}]")
	want(t, env(side), "IS_INJECTED=true POD=p DIR=$(POD)/x")
	if plain := podupdate.Container(pod, "plain"); len(plain.VolumeMounts) != 1 || len(plain.VolumeDevices) != 0 {
		t.Errorf("a sidecar that shares nothing got %+v", plain)
	}
}

func TestResourcesFollowThePodAndItsOverrideComesLast(t *testing.T) {
	const pod = `
metadata: {annotations: {resources.refit.dev/side: '%s'}}
spec:
  initContainers:
  - {name: plain, resources: {requests: {cpu: 9}}}
  - {name: native, restartPolicy: Always, resources: {requests: {cpu: 200m}, limits: {memory: 1Gi}}}
  containers: [{name: app, resources: {requests: {cpu: 600m}, limits: {cpu: 1, memory: 1Gi}}}]`
	const policy = `{containers: [{name: side, resourcesPolicy: {targetContainersMode: sum,
	  targetContainersNameRegex: "%s",
	  resourcesExpr: {requests: {cpu: cpu/4}, limits: {cpu: "1", memory: memory*25%%}}}}]}`
	set := revision(t, "b", fmt.Sprintf(policy, ""))
	for override, wanted := range map[string]string{
		`{}`:                       `{"limits":{"memory":"512Mi"},"requests":{"cpu":"200m"}}`,
		`{limits: {memory: 64Mi}}`: `{"limits":{"memory":"64Mi"},"requests":{"cpu":"200m"}}`,
	} {
		_, got, _ := admit(
			t,
			fmt.Sprintf(pod, override),
			revision(t, "a", `{containers: [{name: other, resources: {requests: {cpu: 5}}}]}`),
			set,
		)
		resources, err := json.Marshal(podupdate.Container(got, "side").Resources)
		must(t, err)
		want(t, string(resources), wanted)
	}
	if text := refusal(t, fmt.Sprintf(pod, "lots"), set); !strings.Contains(text, "resources.refit.dev/side") {
		t.Errorf("got %s", text)
	}
	if text := refusal(t, plainPod, revision(t, "b", fmt.Sprintf(policy, "^db"))); !strings.Contains(text, "^db") {
		t.Errorf("got %s", text)
	}
}

func TestAnnotationsArePatchedByPolicy(t *testing.T) {
	set := revision(t, "a", `
containers: [{name: side}]
patchPodMetadata:
- {annotations: {kept: new, filled: new}}
- {annotations: {replaced: new}, patchPolicy: Overwrite}
- {annotations: {merged: '{"b":2}'}, patchPolicy: MergePatchJson}`)
	const pod = `{metadata: {annotations: {kept: old, replaced: old, merged: '%s'}}, spec: {containers: [{name: app}]}}`
	_, got, _ := admit(t, fmt.Sprintf(pod, `{"a":1}`), set)
	a := got.Annotations
	want(t, fmt.Sprint([]string{a["kept"], a["filled"], a["replaced"], a["merged"]}), `[old new new {"a":1,"b":2}]`)
	if text := refusal(t, fmt.Sprintf(pod, "{"), set); !strings.Contains(text, "annotation merged") {
		t.Errorf("got %s", text)
	}
}
