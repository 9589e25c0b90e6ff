package upgrade

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/services/sidecar-upgrader/internal/fleet"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	refit "refit.dev/shared/api/refit/v1alpha1"
	"refit.dev/shared/audit"
	"refit.dev/shared/podhealth"
	"refit.dev/shared/podupdate"
	"refit.dev/shared/revision"
	"refit.dev/shared/rollout"
	"refit.dev/shared/sidecarset"
)

// recordRevision stores the SidecarSet's spec as its latest revision, and returns its history.
func (c *controller) recordRevision(
	ctx context.Context,
	set *kruise.SidecarSet,
) (history *revision.History, latest string, err error) {
	history, err = c.loadHistory(ctx, set)
	if err != nil {
		return nil, "", err
	}
	extra := sidecarset.RevisionLabels(set)
	changes := audit.Changes(audit.Read(set.Annotations))
	latest, err = history.Record(ctx, set.Name, sidecarset.DesiredTemplate(set), extra, changes...)
	if err != nil {
		return nil, "", err
	}
	// Do not change the custom version of the revision that new pods are pinned to, or the pin would name no revision.
	pinned := sidecarset.Pinned(set.Spec.InjectionStrategy.Revision, history.Items())
	if pinned != nil && pinned.Name == latest {
		extra = nil
	}
	return history, latest, history.MakeLatest(ctx, latest, extra)
}

// loadHistory reads a SidecarSet's revisions. One that is new to Refit may have some from OpenKruise.
func (c *controller) loadHistory(ctx context.Context, set *kruise.SidecarSet) (*revision.History, error) {
	// Name the revisions that the status refers to, so that they are found even if the cache is stale. One that was
	// imported from OpenKruise would otherwise be stored again under another name.
	stable := set.Status.StableRevision
	history, err := c.revisions.LoadUnowned(ctx, set.Name, c.namespace, stable, set.Status.LatestRevision)
	if err != nil || stable != "" || c.kruiseNamespace == "" {
		return history, err
	}
	var foreign appsv1.ControllerRevisionList
	ofSet := client.MatchingLabels{sidecarset.NameLabel: set.Name}
	if err := c.revisions.Live.List(ctx, &foreign, client.InNamespace(c.kruiseNamespace), ofSet); err != nil {
		return nil, fmt.Errorf("listing OpenKruise's revisions: %w", err)
	}
	return history, history.Import(ctx, foreign.Items)
}

// gather reads a SidecarSet's snapshot. Its pods and labels are not copied from the cache, so callers must not modify
// them.
func (c *controller) gather(ctx context.Context, set *kruise.SidecarSet) (snapshot fleet.Snapshot, err error) {
	snapshot = fleet.Snapshot{
		Now:        c.clock.Now(),
		Set:        set.DeepCopy(),
		Ref:        c.driver.Reference(set),
		Namespace:  c.namespace,
		MinUptime:  c.minUptime,
		Resizes:    c.resizes,
		Neighbours: fleet.Neighbours{Services: sidecarset.ServicesIn(ctx, c.client), Pods: c.pods.In},
		Stamps:     c.stamps.of(set.Name),
	}
	// A retirement's status counts and names the pods that remain.
	if sidecarset.Retiring(set) {
		c.driver.AllPodsChanged(client.ObjectKeyFromObject(set))
	}
	snapshot.Selection = c.driver.Select(set)
	var namespaces corev1.NamespaceList
	if err := c.client.List(ctx, &namespaces, client.UnsafeDisableDeepCopy); err != nil {
		return snapshot, fmt.Errorf("listing namespaces: %w", err)
	}
	snapshot.Namespaces = make(map[string]labels.Set, len(namespaces.Items))
	for i := range namespaces.Items {
		snapshot.Namespaces[namespaces.Items[i].Name] = namespaces.Items[i].Labels
	}
	injected, nearby := c.readPods(set, snapshot.Selection)
	missing, err := c.missingPods(set, nearby, snapshot.Namespaces)
	if err != nil {
		return snapshot, err
	}
	all := slices.Concat(injected, missing)
	c.driver.Overlay(set, all)
	snapshot.Pods = all[:len(injected)]
	snapshot.Missing = slices.DeleteFunc(all[len(injected):], func(pod *corev1.Pod) bool { return !podhealth.Active(pod) })
	return snapshot, nil
}

// readPods returns the selected pods for which setsOf names the SidecarSet, and the selected pods that may lack it.
func (c *controller) readPods(set *kruise.SidecarSet, selection *rollout.Selection) (injected, nearby []*corev1.Pod) {
	if selection == nil {
		namespaces := sidecarset.NamedNamespaces(&set.Spec)
		if namespaces == nil {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			nearby = append(nearby, c.pods.In(namespace)...)
		}
		return c.podsOf(set.Name), nearby
	}
	for name := range selection.Pods {
		pod := c.pods.Get(name)
		if pod == nil {
			continue
		}
		nearby = append(nearby, pod)
		if slices.Contains(setsOf(pod), set.Name) {
			injected = append(injected, pod)
		}
	}
	return injected, nearby
}

// missingPods returns those of pods that the SidecarSet would inject if they were created now, and that lack its
// sidecars.
func (c *controller) missingPods(
	set *kruise.SidecarSet, pods []*corev1.Pod, namespaces map[string]labels.Set,
) ([]*corev1.Pod, error) {
	options, _ := sidecarset.OptionsOf(set)
	if !sidecarset.Injects(set, options) {
		return nil, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	var missing []*corev1.Pod
	for _, pod := range pods {
		if !sidecarset.InjectedFrom(pod, set.Name) && sidecarset.Selects(selector, pod) &&
			slices.Contains(c.lacking(pod, namespaces[pod.Namespace]), set.Name) {
			missing = append(missing, pod)
		}
	}
	return missing, nil
}

// lacking names the SidecarSets that would inject this pod if it were created now, and that it does not have.
func (c *controller) lacking(pod *corev1.Pod, namespace labels.Set) []string {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	_, detached := podupdate.DetachmentOf(pod)
	if mirror || detached ||
		(pod.Labels[refit.PreflightLabel] != "" && pod.Spec.RestartPolicy == corev1.RestartPolicyNever) {
		return nil
	}
	var names []string
	has := sidecarset.InjectedSets(pod)
	for _, entry := range c.sets.Injecting(pod.Namespace, namespace, pod) {
		// A pod that was injected from a canary SidecarSet's base, before the canary existed, does have its sidecars.
		if !slices.Contains(has, entry.Set.Name) && !slices.Contains(has, entry.Options.Base) {
			names = append(names, entry.Set.Name)
		}
	}
	return names
}
