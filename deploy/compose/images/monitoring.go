package images

import (
	"context"
	"errors"
	"path"
	"path/filepath"

	"refit.dev/deploy/compose/engine"
	"refit.dev/deploy/compose/layout"
	"refit.dev/deploy/images/chart"
	"refit.dev/deploy/test/toolchain"
)

const noPages = `<!doctype html>
<title>Jaeger</title>
<p>This Jaeger has no web pages: they come from conda-forge.
Put micromamba on the PATH and run <code>make up</code> again.
<p>Its API works: see <a href="/api/services">/api/services</a> and /api/traces/&lt;id&gt;.
`

func (b Builder) prometheus(ctx context.Context, image *engine.Image) error {
	image.Entrypoint = path.Join(layout.Programs, string(toolchain.Prometheus))
	image.Files.Dir("/data", layout.NonRoot)
	image.Files.Copy("/etc/prometheus/prometheus.yaml", b.config("prometheus.yaml"))
	image.Files.Copy("/etc/prometheus/rules.yaml", filepath.Join(chart.Dir(b.Root), "files", "monitoring", "rules.yaml"))
	return b.addTool(ctx, image.Files, toolchain.Prometheus)
}

func (b Builder) jaeger(ctx context.Context, image *engine.Image) error {
	image.Entrypoint = path.Join(layout.Programs, string(toolchain.Jaeger))
	pages, err := b.Tools.JaegerUI(ctx)
	switch {
	case errors.Is(err, toolchain.ErrCondaOnly):
		image.Files.Text("/ui/index.html", []byte(noPages))
	case err != nil:
		return err
	default:
		if err := image.Files.CopyDir("/ui", pages); err != nil {
			return err
		}
	}
	return b.addTool(ctx, image.Files, toolchain.Jaeger)
}
