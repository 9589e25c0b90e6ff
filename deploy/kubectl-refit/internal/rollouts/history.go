package rollouts

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/sidecarset"
)

// Revision is one that a rollout still keeps.
type Revision struct {
	Name      string      `json:"name"`
	Number    int64       `json:"number"`
	CreatedAt metav1.Time `json:"createdAt"`
	Images    []string    `json:"images,omitempty"`
	// Role is stable, candidate, rejected, undone, previous or empty.
	Role string `json:"role,omitempty"`
	// Verdict is that of its latest run at a Gate. A superseded run does not replace an earlier outcome.
	Verdict *refit.Verdict `json:"verdict,omitempty"`
}

// Stored returns a rollout's ControllerRevisions, oldest first.
func (c Cluster) Stored(ctx context.Context, rollout client.Object) ([]appsv1.ControllerRevision, error) {
	owner := string(rollout.GetUID())
	if rollout.GetNamespace() == "" {
		owner = rollout.GetName()
	}
	var stored appsv1.ControllerRevisionList
	err := c.Client.List(
		ctx,
		&stored,
		client.InNamespace(cmp.Or(rollout.GetNamespace(), c.RefitNamespace)),
		client.MatchingLabels{refit.OwnerLabel: owner},
	)
	slices.SortFunc(stored.Items, func(a, b appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	return stored.Items, err
}

// History describes them.
func (c Cluster) History(ctx context.Context, r Rollout) ([]Revision, error) {
	var runs refit.GateRunList
	stored, err := c.Stored(ctx, r.Object)
	err = cmp.Or(
		err,
		c.Client.List(
			ctx,
			&runs,
			client.InNamespace(cmp.Or(r.Namespace, c.RefitNamespace)),
			client.MatchingLabels{refit.OwnerLabel: string(r.Object.GetUID())},
		),
	)
	slices.SortFunc(runs.Items, func(a, b refit.GateRun) int { return cmp.Compare(a.Spec.Attempt, b.Spec.Attempt) })
	roles := map[string]string{r.Previous: "previous"}
	roles[r.Stable], roles[r.Candidate], roles[r.Undone] = "stable", "candidate", "undone"
	if r.Run != nil && r.Run.Rejected && r.Undone == "" {
		roles[r.Candidate] = "rejected"
	}
	history := []Revision{}
	for _, item := range stored {
		history = append(
			history,
			Revision{
				item.Name,
				item.Revision,
				item.CreationTimestamp,
				imagesIn(r.Kind, &item),
				roles[item.Name],
				verdictOn(item.Name, runs.Items),
			},
		)
	}
	return history, err
}

// verdictOn returns the verdict of a revision's latest run, given the runs oldest first. A superseded run says
// nothing about the revision, so it does not replace an earlier rejection or promotion.
func verdictOn(revision string, runs []refit.GateRun) *refit.Verdict {
	var shown refit.GateRunStatus
	for _, run := range runs {
		judged := shown.Phase == refit.RunRejected || shown.Phase == refit.RunPromoted
		if run.Spec.Revision != revision || (judged && run.Status.Phase == refit.RunSuperseded) {
			continue
		}
		shown = run.Status
	}
	return shown.Verdict
}

func imagesIn(kind string, stored *appsv1.ControllerRevision) (images []string) {
	if kind != SidecarSet {
		for _, container := range TemplateIn(stored).Spec.Containers {
			images = append(images, container.Image)
		}
	} else if template, err := sidecarset.DecodeTemplate(stored.Data.Raw); err == nil {
		for _, sidecar := range template.All() {
			images = append(images, sidecar.Image)
		}
	}
	return images
}

// TemplateIn reads the revision of an InPlaceRollout or a Canary. One that holds no template gives an empty one.
func TemplateIn(stored *appsv1.ControllerRevision) *corev1.PodTemplateSpec {
	var data struct {
		Template corev1.PodTemplateSpec `json:"template"`
	}
	_ = json.Unmarshal(stored.Data.Raw, &data)
	return &data.Template
}
