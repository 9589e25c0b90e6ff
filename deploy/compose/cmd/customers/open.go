package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/compose/manifests"
	"refit.dev/deploy/test/scenarios/user"
	"refit.dev/deploy/test/stack/access"
	"refit.dev/deploy/test/stack/manifestfile"
	"refit.dev/deploy/test/stack/process"
	refit "refit.dev/shared/api/refit/v1alpha1"
)

// These must match the sample's manifests.
const (
	namespace  = "sample"
	workload   = "web"
	sidecarSet = "sample-proxy"
	replicas   = 6
)

// open creates the shop and waits until it answers. It leaves an existing shop as it is.
func open(ctx context.Context, address string) error {
	config, err := clientcmd.BuildConfigFromFlags("", layout.Kubeconfig)
	if err != nil {
		return fmt.Errorf("reading the administrator's kubeconfig: %w", err)
	}
	admin, err := user.NewIn(layout.Manifests, access.Cluster{Config: config})
	if err != nil {
		return err
	}
	key := client.ObjectKey{Namespace: namespace, Name: workload}
	if err := admin.Get(ctx, key, &appsv1.Deployment{}); !apierrors.IsNotFound(err) {
		return err
	}
	log.Printf("Creating the sample shop in namespace %s.", namespace)
	if err := create(ctx, admin, "1-rollouts.yaml"); err != nil {
		return err
	}
	// Wait for the rollouts first. Pods that were created sooner would have neither the sidecar nor the readiness
	// gate.
	if _, err := admin.AwaitSidecarSet(ctx, sidecarSet, user.Want{Phase: refit.PhaseComplete}); err != nil {
		return err
	}
	if err := admin.AwaitReadinessGate(ctx, namespace,
		refit.TargetReference{Kind: "Deployment", Name: workload}); err != nil {
		return err
	}
	if err := create(ctx, admin, "2-shop.yaml"); err != nil {
		return err
	}
	if _, err := admin.AwaitRollout(ctx, key, user.Want{Phase: refit.PhaseComplete, Ready: replicas}); err != nil {
		return err
	}
	return user.Await(ctx, process.HTTPOK("http://"+address))
}

func create(ctx context.Context, admin *user.User, file string) error {
	objects, err := manifestfile.Read(filepath.Join(layout.Manifests, file))
	if err != nil {
		return err
	}
	// Retry, because the admission webhooks may start to work a moment after the injector is ready.
	return user.Await(ctx, func(ctx context.Context) error { return manifests.CreateMissing(ctx, admin, objects) })
}
