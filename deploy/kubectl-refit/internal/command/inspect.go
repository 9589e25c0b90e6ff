package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/kubectl-refit/internal/display"
	"refit.dev/deploy/kubectl-refit/internal/explain"
	"refit.dev/deploy/kubectl-refit/internal/preview"
	"refit.dev/deploy/kubectl-refit/internal/rollouts"
	kruise "refit.dev/shared/api/kruise/v1beta1"
	"refit.dev/shared/sidecarset"
)

func (s *session) why() *cobra.Command {
	return &cobra.Command{
		Use:   "why POD",
		Short: "Say which rollouts match a pod and why, what it runs, and what blocks it",
		Args:  cobra.ExactArgs(1),
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, args []string) error {
			var pod corev1.Pod
			key := client.ObjectKey{Namespace: cluster.Namespace, Name: strings.TrimPrefix(args[0], "pod/")}
			if err := cluster.Get(ctx, key, &pod); err != nil {
				return err
			}
			var namespace corev1.Namespace
			all, err := cluster.List(ctx)
			budgets, budgetsErr := cluster.Budgets(ctx, pod.Namespace, s.clock.Now())
			err = cmp.Or(err, budgetsErr, cluster.Get(ctx, client.ObjectKey{Name: pod.Namespace}, &namespace))
			if err != nil {
				return err
			}
			return show(s, explain.Pod(explain.Facts{
				Pod:             &pod,
				NamespaceLabels: namespace.Labels,
				RefitNamespace:  s.refitNamespace,
				Rollouts:        withPodTemplates(ctx, cluster, all, &pod),
				Budgets:         budgets,
				DeletedSets:     deletedSets(ctx, cluster, &pod),
			}), display.Screen.Why)
		}),
	}
}

// withPodTemplates reads the pod templates of the rollouts that the pod belongs to. It only warns if it cannot.
func withPodTemplates(
	ctx context.Context,
	cluster rollouts.Cluster,
	all []rollouts.Rollout,
	pod *corev1.Pod,
) []rollouts.Rollout {
	all = slices.Clone(all)
	for i, r := range all {
		if _, belongs := r.RevisionOf(pod); !belongs {
			continue
		}
		var err error
		all[i], err = cluster.WithPodTemplates(ctx, r)
		if err != nil {
			cluster.Warn("The pod's revision may be wrong: " + err.Error())
		}
	}
	return all
}

// deletedSets names the pod's SidecarSets that do not exist. One that the user may not read is left out.
func deletedSets(ctx context.Context, cluster rollouts.Cluster, pod *corev1.Pod) []string {
	return slices.DeleteFunc(sidecarset.InjectedSets(pod), func(name string) bool {
		err := cluster.Get(ctx, client.ObjectKey{Name: name}, &kruise.SidecarSet{})
		return !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err)
	})
}

func (s *session) plan() *cobra.Command {
	var files resource.FilenameOptions
	command := &cobra.Command{
		Use: "plan -f FILE", Short: "Say what applying manifests would do to running pods", Args: cobra.NoArgs,
		Long: "Say what applying manifests would do to running pods. It exits with 2 if the cluster would refuse one.",
		RunE: s.connected(func(ctx context.Context, cluster rollouts.Cluster, _ []string) error {
			if len(files.Filenames) == 0 {
				return errors.New("say what to look at with -f")
			}
			found, err := resource.NewLocalBuilder().Unstructured().FilenameParam(false, &files).Flatten().Do().Infos()
			if err != nil {
				return err
			}
			if len(found) == 0 {
				return fmt.Errorf("there are no objects in %s", strings.Join(files.Filenames, ", "))
			}
			objects := make([]*unstructured.Unstructured, len(found))
			for i, info := range found {
				objects[i], _ = info.Object.(*unstructured.Unstructured)
			}
			plans, err := preview.All(ctx, cluster, objects, s.clock.Now())
			if err != nil {
				return err
			}
			err = show(s, plans, display.Screen.Plans)
			if err == nil && slices.ContainsFunc(plans, func(plan preview.Plan) bool { return plan.Refusal != "" }) {
				return exitStopped
			}
			return err
		}),
	}
	command.Flags().StringSliceVarP(&files.Filenames, "filename", "f", nil,
		"`files` or directories with manifests, or - for standard input")
	command.Flags().BoolVarP(&files.Recursive, "recursive", "R", false, "look in directories within them too")
	return command
}
