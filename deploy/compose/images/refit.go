package images

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/images/catalog"
	"refit.dev/deploy/images/chart"
	"refit.dev/deploy/test/toolchain"
)

// runAsInChart gives an image the program of the chart's image of the same name.
func (b Builder) runAsInChart(ctx context.Context, image *engine.Image) error {
	version, err := chart.AppVersion(b.Root)
	if err != nil {
		return err
	}
	for _, original := range catalog.Chart.Images(version) {
		if original.Reference == catalog.Registry+"/"+image.Container+":"+version {
			return b.run(ctx, image, original.Program)
		}
	}
	return fmt.Errorf("the chart has no image called %s", image.Container)
}

func (b Builder) service(ctx context.Context, image *engine.Image) error {
	addRoots(image.Files)
	return b.runAsInChart(ctx, image)
}

func (b Builder) nats(ctx context.Context, image *engine.Image) error {
	image.Files.Copy("/etc/nats.conf", b.config("nats.conf"))
	image.Files.Dir("/data", layout.NonRoot)
	return b.runAsInChart(ctx, image)
}

// setup adds the rendered chart to the setup image, so that the services get the same RBAC rules as in a real
// install.
func (b Builder) setup(ctx context.Context, image *engine.Image) error {
	helm, err := b.Tools.Path(ctx, toolchain.Helm)
	if err != nil {
		return err
	}
	rendered, err := engine.Output(
		exec.CommandContext(ctx, helm, "template", "refit", chart.Dir(b.Root), "--no-hooks", "--namespace", layout.Namespace),
	)
	if err != nil {
		return err
	}
	image.Files.Text(path.Join(layout.Manifests, "chart.yaml"), []byte(rendered))
	image.Files.Copy(path.Join(layout.Manifests, "prometheus-rbac.yaml"), b.config("prometheus-rbac.yaml"))
	// Only root can give files to another user.
	image.User = 0
	return b.run(ctx, image, own("setup"))
}

func (b Builder) customers(ctx context.Context, image *engine.Image) error {
	return errors.Join(image.Files.CopyDir(layout.Manifests, b.config("sample")), b.run(ctx, image, own("customers")))
}
