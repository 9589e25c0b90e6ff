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

// Revision describes one of the revisions that a rollout still keeps.
type Revision struct {
	Name      string      `json:"name"`
	Number    int64       `json:"number"`
	CreatedAt metav1.Time `json:"createdAt"`
	Images    []string    `json:"images,omitempty"`
	// Role is stable, candidate, rejected, undone, previous or empty.
	Role string `json:"role,omitempty"`
	// Verdict is that of the revision's latest run. A superseded run does not replace an earlier outcome.
	Verdict *refit.Verdict `json:"verdict,omitempty"`
	// Changes is how it differs from the revision that is listed before it.
	Changes []Change `json:"changes,omitempty"`
	// Activity says who made it and who steered its runs, oldest first.
	Activity []Activity `json:"activity,omitempty"`
}

// Stored returns a rollout's ControllerRevisions, oldest first.
func (c Cluster) Stored(ctx context.Context, rollout client.Object) ([]appsv1.ControllerRevision, error) {
	// A SidecarSet's revisions are in Refit's namespace, and are labelled with its name.
	owner := string(rollout.GetUID())
	if rollout.GetNamespace() == "" {
		owner = rollout.GetName()
	}
	var stored appsv1.ControllerRevisionList
	namespace := client.InNamespace(cmp.Or(rollout.GetNamespace(), c.RefitNamespace))
	err := c.Client.List(ctx, &stored, namespace, client.MatchingLabels{refit.OwnerLabel: owner})
	slices.SortFunc(stored.Items, func(a, b appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	return stored.Items, err
}

// History describes a rollout's revisions, oldest first.
func (c Cluster) History(ctx context.Context, r Rollout) ([]Revision, error) {
	stored, err := c.Stored(ctx, r.Object)
	if err != nil {
		return nil, err
	}
	runs, err := c.gateRuns(ctx, r)
	if err != nil {
		return nil, err
	}
	return r.historyOf(stored, runs), nil
}

// gateRuns returns a rollout's GateRuns, oldest first.
func (c Cluster) gateRuns(ctx context.Context, r Rollout) ([]refit.GateRun, error) {
	var runs refit.GateRunList
	namespace := client.InNamespace(cmp.Or(r.Namespace, c.RefitNamespace))
	owned := client.MatchingLabels{refit.OwnerLabel: string(r.Object.GetUID())}
	err := c.Client.List(ctx, &runs, namespace, owned)
	slices.SortFunc(runs.Items, func(a, b refit.GateRun) int { return cmp.Compare(a.Spec.Attempt, b.Spec.Attempt) })
	return runs.Items, err
}

func (r Rollout) historyOf(stored []appsv1.ControllerRevision, runs []refit.GateRun) []Revision {
	history := []Revision{}
	for i, item := range stored {
		revision := Revision{
			Name:      item.Name,
			Number:    item.Revision,
			CreatedAt: item.CreationTimestamp,
			Images:    imagesIn(r.Kind, &item),
			Role:      r.roleOf(item.Name),
			Verdict:   verdictOn(item.Name, runs),
			Activity:  r.activityOf(item.Name, item.Annotations, runs),
		}
		if i > 0 {
			revision.Changes = changesBetween(&stored[i-1], &item)
		}
		history = append(history, revision)
	}
	return history
}

func (r Rollout) roleOf(revision string) string {
	switch revision {
	case r.Undone:
		return "undone"
	case r.Candidate:
		if r.Run != nil && r.Run.Rejected && r.Undone == "" {
			return "rejected"
		}
		return "candidate"
	case r.Stable:
		return "stable"
	case r.Previous:
		return "previous"
	default:
		return ""
	}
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
