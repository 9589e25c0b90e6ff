package podchange

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/launchorder"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/rollout"
)

const owner = "InPlaceRollout/web"

type edit = func(*corev1.PodTemplateSpec)

// bench takes one pod, with containers a, b and c in that launch order, through real patches.
type bench struct {
	*testing.T
	templates map[string]*corev1.PodTemplateSpec
	pod       *corev1.Pod
}

func newBench(t *testing.T, edits ...edit) *bench {
	base := &corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{launchorder.Annotation: launchorder.Ordered}},
	}
	for _, name := range []string{"a", "b", "c"} {
		base.Spec.Containers = append(base.Spec.Containers, corev1.Container{Name: name, Image: name + ":1"})
	}
	b := &bench{T: t, templates: map[string]*corev1.PodTemplateSpec{"v1": base}}
	b.revise("v1", edits...)
	start := b.templates["v1"].DeepCopy()
	b.pod = &corev1.Pod{ObjectMeta: start.ObjectMeta, Spec: start.Spec}
	b.pod.Spec.NodeName, b.pod.Annotations[refit.RevisionAnnotation] = "node", "v1"
	for _, container := range b.pod.Spec.Containers {
		b.pod.Status.ContainerStatuses = append(b.pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: container.Name})
		b.start(container.Name, true)
	}
	return b
}

// revise adds a revision that differs from v1 by edits.
func (b *bench) revise(name string, edits ...edit) {
	template := b.templates["v1"].DeepCopy()
	for _, edit := range edits {
		edit(template)
	}
	b.templates[name] = template
}

func images(tags ...string) edit {
	return func(t *corev1.PodTemplateSpec) {
		for i, tag := range tags {
			t.Spec.Containers[i].Image = t.Spec.Containers[i].Name + ":" + tag
		}
	}
}

func mode(value string) edit {
	return func(t *corev1.PodTemplateSpec) { metav1.SetMetaDataLabel(&t.ObjectMeta, "mode", value) }
}

func readMode(containers ...int) edit {
	return func(t *corev1.PodTemplateSpec) {
		for _, i := range containers {
			t.Spec.Containers[i].Env = []corev1.EnvVar{
				{
					Name:      "MODE",
					ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['mode']"}},
				},
			}
		}
	}
}

func (b *bench) start(name string, ready bool) {
	status := podhealth.ContainerStatus(b.pod, name)
	status.ContainerID += "+"
	status.ImageID, status.Ready, status.State = name+"@sha256:d", ready, corev1.ContainerState{
		Running: &corev1.ContainerStateRunning{},
	}
}

func (b *bench) changes() *Changes {
	return NewChanges(func(revision string) *corev1.PodTemplateSpec { return b.templates[revision].DeepCopy() }, Options{})
}

func (b *bench) podInfo() rollout.PodInfo {
	return rollout.PodInfo{Pod: b.pod, Revision: b.pod.Annotations[refit.RevisionAnnotation]}
}

func (b *bench) record() podupdate.Record {
	records, _ := podupdate.Read(b.pod)
	return records[owner]
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) patch(write podupdate.Write) {
	b.Helper()
	patch, err := write.Patch(b.pod, nil)
	b.must(err)
	data, err := json.Marshal(b.pod)
	b.must(err)
	data, err = strategicpatch.StrategicMergePatch(data, patch, corev1.Pod{})
	b.must(err)
	b.pod = &corev1.Pod{}
	b.must(json.Unmarshal(data, b.pod))
}

func (b *bench) send(write podupdate.Write, want string) {
	b.Helper()
	b.patch(write)
	var got []string
	for _, container := range b.pod.Spec.Containers {
		got = append(got, container.Image)
	}
	if value, labelled := b.pod.Labels["mode"]; labelled {
		got = append(got, "mode="+value)
	}
	if b.changes().Unfinished(b.pod) {
		got = append(got, "...")
	}
	if strings.Join(got, " ") != want {
		b.Fatalf("the pod has %v, want %s", got, want)
	}
}

func (b *bench) change(revision string) podupdate.Change {
	b.Helper()
	if obstacle := b.changes().Obstacle(b.podInfo(), revision); obstacle != "" {
		b.Fatal(obstacle)
	}
	change, err := b.changes().Change(b.podInfo(), revision, time.Time{})
	b.must(err)
	return change
}

func (b *bench) begin(revision, want string) {
	b.Helper()
	b.send(
		podupdate.Apply(b.pod, owner, b.record(), podupdate.Record{Revision: revision}, b.change(revision), time.Time{}),
		want,
	)
}

// follow starts some containers, and then makes the next write. An empty want is for none being due.
func (b *bench) follow(want string, started ...string) {
	b.Helper()
	for _, name := range started {
		b.start(name, true)
	}
	change, due := b.changes().FollowUp(b.podInfo())
	if due != (want != "") {
		b.Fatalf("got %+v and %t, want %q", change, due, want)
	}
	if due {
		b.send(podupdate.Continue(b.pod, owner, b.record(), change, time.Time{}), want)
	}
}

func TestContainersGoByPriority(t *testing.T) {
	b := newBench(t, readMode(2), mode("old"))
	b.revise("v2", images("2", "2"), func(t *corev1.PodTemplateSpec) { t.Labels = nil })
	if pulls, _ := b.changes().Pulls(b.podInfo(), "v2"); fmt.Sprint(pulls) != "[{a:2 } {b:2 } {c:1@sha256:d }]" {
		t.Errorf("the preflight has %v", pulls)
	}
	b.begin("v2", "a:2 b:1 c:1 mode=old ...")
	want := `{"revision":"v2","updateTimestamp":null,"lastContainerStatuses":{"a":{"imageID":"a@sha256:d"}},` +
		`"updateEnvFromMetadata":true,"updateImages":true,` +
		`"nextContainerImages":{"b":"b:2"},"nextContainerRefMetadata":{"c":{"labels":{"mode":""}}},` +
		`"preCheckBeforeNext":{"containersRequiredReady":["a"]},` +
		`"containerBatchesRecord":[{"timestamp":null,"containers":["a"]}]}`
	if got := b.pod.Annotations[podupdate.StateAnnotation]; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	b.start("a", false)
	b.follow("")
	b.follow("a:2 b:2 c:1 mode=old ...", "a")
	b.follow("a:2 b:2 c:1@sha256:d", "b")
}

func TestContainersThatShareAKeyGoTogether(t *testing.T) {
	b := newBench(t, readMode(0, 2))
	b.revise("v2", images("2", "2"), mode("new"))
	b.begin("v2", "a:2 b:1 c:1@sha256:d mode=new ...")
	b.follow("a:2 b:2 c:1@sha256:d mode=new", "a", "c")
}

func TestANewRevisionWaitsForTheBatchInHand(t *testing.T) {
	b := newBench(t)
	b.revise("v2", images("2", "2", "2"))
	b.revise("v3", images("2", "1", "3"))
	b.begin("v2", "a:2 b:1 c:1 ...")
	b.start("a", false)
	b.begin("v3", "a:2 b:1 c:1 ...")
	b.follow("")
	b.follow("a:2 b:1 c:3", "a")
}

func TestARevertTakesBackOnlyWhatWasDone(t *testing.T) {
	b := newBench(t, readMode(2))
	b.revise("v2", images("2", "2"), mode("new"))
	b.begin("v2", "a:2 b:1 c:1 ...")
	b.start("a", false)
	b.begin("v1", "a:1 b:1 c:1")
}

func TestLostStateIsWorkedOutAgain(t *testing.T) {
	b := newBench(t)
	b.revise("v2", images("2", "2", "2"))
	b.begin("v2", "a:2 b:1 c:1 ...")
	b.pod.Annotations[podupdate.StateAnnotation] = "{"
	b.follow("a:2 b:2 c:1 ...", "a")
}

func TestAnUpdateThatWasBrokenOffWaitsForAnotherTurn(t *testing.T) {
	b := newBench(t)
	b.pod.Spec.Containers[1].Image = "b:0"
	b.pod.Annotations["inplace-update-grace"] = `{"revision":"x","containerImages":{"b":"not the template's"}}`
	b.follow("a:1 b:0 c:1")
	if !Interrupted(b.podInfo().Revision) {
		t.Errorf("the pod counts as %s", b.podInfo().Revision)
	}
	b.begin("v1", "a:1 b:1 c:1")
}

func TestARespelledImageIsStillTheTemplates(t *testing.T) {
	b := newBench(t, readMode(0))
	b.revise("v2", mode("new"))
	b.begin("v2", "a:1@sha256:d b:1 c:1 mode=new")
	b.start("a", true)
	b.begin("v1", "a@sha256:d b:1 c:1")
	b.start("a", true)
	b.pod.Annotations[refit.RevisionAnnotation] = "forgotten"
	b.begin("v1", "a@sha256:d b:1 c:1")
	b.begin("v2", "a:1@sha256:d b:1 c:1 mode=new")
}

func TestNewEnvIsNeverLeftToARaceWithTheKubelet(t *testing.T) {
	b := newBench(t, readMode(0))
	b.revise("v2", images("2"))
	b.revise("v3", mode("new"))
	b.begin("v2", "a:2 b:1 c:1")
	if !b.record().Undoes(b.pod, b.change("v1")) || b.record().Undoes(b.pod, b.change("v3")) {
		t.Error("only the change that leaves env alone may go before the kubelet has acted")
	}
}

func TestEnvForAContainerThatIsNotRunning(t *testing.T) {
	for reason, want := range map[string]string{
		"ImagePullBackOff":           "a:1 b:1 c:1 mode=new",
		"CreateContainerConfigError": "a:1 b:1 c:1 mode=new",
		"CrashLoopBackOff":           "a:1@sha256:d b:1 c:1 mode=new",
		"ContainerCreating":          "a:1 b:1 c:1 ...",
	} {
		b := newBench(t, readMode(0))
		b.revise("v2", mode("new"))
		b.pod.Status.ContainerStatuses[0].State = corev1.ContainerState{
			Waiting: &corev1.ContainerStateWaiting{Reason: reason},
		}
		b.begin("v2", want)
		if reason == "ContainerCreating" {
			b.follow("")
			b.follow("a:1@sha256:d b:1 c:1 mode=new", "a")
		}
	}
}

func TestObstaclesOfOnePod(t *testing.T) {
	cpu := func(request string) edit {
		return func(t *corev1.PodTemplateSpec) {
			for i := range t.Spec.Containers {
				t.Spec.Containers[i].Resources.Requests = corev1.ResourceList{
					corev1.ResourceCPU:    resource.MustParse(request),
					corev1.ResourceMemory: resource.MustParse("1Gi"),
				}
			}
		}
	}
	b := newBench(t, readMode(2), cpu("2"))
	b.revise("env", mode("new"))
	b.revise("smaller", cpu("1"))
	b.pod.Status.ContainerStatuses[2].ImageID = "sha256:imported"
	// A LimitRange has made the pod Guaranteed.
	for i, container := range b.pod.Spec.Containers {
		b.pod.Spec.Containers[i].Resources.Limits = container.Resources.Requests
	}
	for revision, want := range map[string]string{
		"env": "container c has to restart to read metadata.labels[mode]", "smaller": "quality-of-service",
		"gone": "missing",
	} {
		if got := b.changes().Obstacle(b.podInfo(), revision); !strings.Contains(got, want) {
			t.Errorf("%s: got %q", revision, got)
		}
	}
}

func TestAResizeThatWasNeverSentGoesWithTheNextRevision(t *testing.T) {
	cpu := func(request string) edit {
		return func(t *corev1.PodTemplateSpec) {
			t.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(request)}
		}
	}
	b := newBench(t, cpu("1"))
	b.revise("v2", cpu("2"))
	b.revise("v3", cpu("2"), mode("new"))
	b.begin("v2", "a:1 b:1 c:1")
	if requests := b.change("v3").Resources["a"].Requests; requests.Cpu().Value() != 2 {
		t.Errorf("got requests %v", requests)
	}
}
