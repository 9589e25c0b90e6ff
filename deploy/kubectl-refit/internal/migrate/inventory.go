package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// Inventory is what the cluster has of OpenKruise and Flagger.
type Inventory struct {
	// RefitNamespace is where Refit is, or will be.
	RefitNamespace string
	// Provider is the router of a Canary that names none, if the user has said.
	Provider string

	Sets      []kruise.SidecarSet
	Canaries  []flagger.Canary
	Templates []flagger.MetricTemplate
	// Unreadable has a finding for each object or field that does not fit Refit's types.
	Unreadable []Finding
	// OtherKinds counts the objects of OpenKruise's other kinds, by the names of their CRDs.
	OtherKinds map[string]int
	// Converted is set if OpenKruise converts SidecarSets between versions.
	Converted bool
	// Webhooks names OpenKruise's webhook configurations.
	Webhooks []string

	Deployments []appsv1.Deployment
	DaemonSets  []appsv1.DaemonSet
	Namespaces  []corev1.Namespace
	Budgets     []policyv1.PodDisruptionBudget
	// Pods has only their metadata, and is read only if there are SidecarSets.
	Pods []metav1.PartialObjectMetadata
}

// Read fills in the inventory.
func (inv *Inventory) Read(ctx context.Context, reader client.Reader) error {
	var definitions metav1.PartialObjectMetadataList
	definitions.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	if err := reader.List(ctx, &definitions); err != nil {
		return err
	}
	inv.OtherKinds = map[string]int{}
	for _, item := range definitions.Items {
		// Kruise Rollouts is a project of its own, which goes on without OpenKruise.
		ofKruise := strings.HasSuffix(item.Name, ".kruise.io") && !strings.HasSuffix(item.Name, ".rollouts.kruise.io")
		if !ofKruise && !strings.HasSuffix(item.Name, ".flagger.app") {
			continue
		}
		var definition apiextensionsv1.CustomResourceDefinition
		err := reader.Get(ctx, client.ObjectKey{Name: item.Name}, &definition)
		if err == nil {
			err = inv.readKind(ctx, reader, &definition)
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", item.Name, err)
		}
	}
	return inv.readBuiltInKinds(ctx, reader)
}

// readKind lists the storage version. Any other would need a conversion webhook, and its tool may have been stopped.
func (inv *Inventory) readKind(
	ctx context.Context,
	reader client.Reader,
	definition *apiextensionsv1.CustomResourceDefinition,
) error {
	spec := definition.Spec
	stored := slices.IndexFunc(
		spec.Versions,
		func(version apiextensionsv1.CustomResourceDefinitionVersion) bool { return version.Storage },
	)
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(
		schema.GroupVersionKind{Group: spec.Group, Version: spec.Versions[stored].Name, Kind: spec.Names.ListKind},
	)
	if err := reader.List(ctx, &list); err != nil {
		return err
	}
	switch definition.Name {
	case "sidecarsets.apps.kruise.io":
		inv.Sets = decode[kruise.SidecarSet](inv, list.Items)
		inv.Converted = spec.Conversion != nil && spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
	case "canaries.flagger.app":
		inv.Canaries = decode[flagger.Canary](inv, list.Items)
	case "metrictemplates.flagger.app":
		inv.Templates = decode[flagger.MetricTemplate](inv, list.Items)
	case "alertproviders.flagger.app":
		decode[flagger.AlertProvider](inv, list.Items)
	// OpenKruise makes these for itself, one for each node.
	case "nodeimages.apps.kruise.io", "nodepodprobes.apps.kruise.io":
	default:
		if len(list.Items) > 0 {
			inv.OtherKinds[definition.Name] = len(list.Items)
		}
	}
	return nil
}

// decode notes each field of a spec that Refit's schema would drop.
func decode[T kruise.SidecarSet | flagger.Canary | flagger.MetricTemplate | flagger.AlertProvider](
	inv *Inventory,
	items []unstructured.Unstructured,
) (decoded []T) {
	for _, item := range items {
		var object T
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(item.Object, &object, true)
		name := nameOf(item.GetKind(), &item)
		strict, onlyUnknown := runtime.AsStrictDecodingError(err)
		if err != nil && !onlyUnknown {
			inv.Unreadable = append(inv.Unreadable, Finding{Unsupported, name, "Refit cannot read it: " + err.Error() + "."})
			continue
		}
		for i := 0; onlyUnknown && i < len(strict.Errors()); i++ {
			if _, field, inSpec := strings.Cut(strict.Errors()[i].Error(), `"spec.`); inSpec {
				message := "Refit has no field spec." + strings.TrimSuffix(field, `"`) + ", and its CRD would drop it."
				inv.Unreadable = append(inv.Unreadable, Finding{Unsupported, name, message})
			}
		}
		decoded = append(decoded, object)
	}
	return decoded
}

func (inv *Inventory) readBuiltInKinds(ctx context.Context, reader client.Reader) error {
	var (
		deployments appsv1.DeploymentList
		daemonSets  appsv1.DaemonSetList
		namespaces  corev1.NamespaceList
		budgets     policyv1.PodDisruptionBudgetList
		pods        metav1.PartialObjectMetadataList
		mutating    admissionv1.MutatingWebhookConfigurationList
		validating  admissionv1.ValidatingWebhookConfigurationList
	)
	err := cmp.Or(
		reader.List(ctx, &deployments),
		reader.List(ctx, &daemonSets),
		reader.List(ctx, &mutating),
		reader.List(ctx, &validating),
	)
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err == nil && len(inv.Sets) > 0 {
		err = errors.Join(reader.List(ctx, &namespaces), reader.List(ctx, &budgets), reader.List(ctx, &pods))
	}
	inv.Deployments = deployments.Items
	inv.DaemonSets = daemonSets.Items
	inv.Namespaces = namespaces.Items
	inv.Budgets = budgets.Items
	inv.Pods = pods.Items
	const suffix = "-webhook-configuration"
	for _, item := range mutating.Items {
		if strings.HasSuffix(item.Name, "kruise-mutating"+suffix) {
			inv.Webhooks = append(inv.Webhooks, nameOf("MutatingWebhookConfiguration", &item))
		}
	}
	for _, item := range validating.Items {
		if strings.HasSuffix(item.Name, "kruise-validating"+suffix) {
			inv.Webhooks = append(inv.Webhooks, nameOf("ValidatingWebhookConfiguration", &item))
		}
	}
	return err
}
