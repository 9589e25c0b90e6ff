package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"refit.dev/deploy/test/stack/ports"
	"refit.dev/deploy/test/stack/process"
)

const jaegerUITimeout = 2 * time.Minute

// JaegerUI returns a directory with Jaeger's web pages, for its flag --query.static-files. Jaeger's
// Go module leaves them out, so they are copied from conda-forge's older build, which speaks the
// same HTTP API. Where that cannot be had, the error wraps ErrCondaOnly.
func (c *Cache) JaegerUI(ctx context.Context) (string, error) {
	source := condaPackage{"jaeger-query", "1.31.0"}
	dir := c.entry("jaeger-ui-" + source.version)
	err := c.install(ctx, dir, func(staging string) error {
		if c.micromamba == "" {
			return ErrCondaOnly
		}
		environment, err := c.download(ctx, source)
		if errors.Is(err, errNotPackaged) {
			return fmt.Errorf("%w, and %w", err, ErrCondaOnly)
		}
		if err != nil {
			return err
		}
		return copyPages(ctx, filepath.Join(environment, "bin", source.name), staging)
	})
	if err != nil {
		return "", fmt.Errorf("getting Jaeger's web pages: %w", err)
	}
	return dir, nil
}

// copyPages runs the program for a moment, since the pages are compiled into it.
func copyPages(ctx context.Context, program, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, jaegerUITimeout)
	defer cancel()
	var pool ports.Pool
	defer pool.Release()
	web, webErr := pool.Reserve(ctx)
	rpc, rpcErr := pool.Reserve(ctx)
	if err := errors.Join(webErr, rpcErr); err != nil {
		return err
	}
	server, err := process.Start(process.Spec{
		Name: filepath.Base(program),
		Path: program,
		Args: []string{
			"--query.http-server.host-port=" + web.String(), "--query.grpc-server.host-port=" + rpc.String(),
			"--admin.http.host-port=127.0.0.1:0",
		},
		Env: []string{"SPAN_STORAGE_TYPE=memory", "JAEGER_DISABLED=true"},
		Log: dir + ".log",
	})
	if err != nil {
		return err
	}
	defer server.Kill()
	// Its own transport uses no proxy.
	pages := site{
		url:    "http://" + web.String() + "/",
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
	if err := server.Await(ctx, process.HTTPOK(pages.url)); err != nil {
		return err
	}
	if err := pages.copyTree(ctx, "static/", dir); err != nil {
		return err
	}
	return pages.copyFile(ctx, "index.html", dir)
}

// site is a server that lists its directories as http.FileServer does.
type site struct {
	url    string
	client *http.Client
}

func (s site) copyTree(ctx context.Context, path, dir string) error {
	listing, err := s.get(ctx, path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, path), 0o755); err != nil {
		return err
	}
	for _, link := range regexp.MustCompile(`href="([^"]+)"`).FindAllSubmatch(listing, -1) {
		// Files are listed as they are stored, and served uncompressed.
		switch name := strings.TrimSuffix(string(link[1]), ".gz"); {
		case strings.HasSuffix(name, "/"):
			err = s.copyTree(ctx, path+name, dir)
		case !strings.HasSuffix(name, ".map"):
			err = s.copyFile(ctx, path+name, dir)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s site) copyFile(ctx context.Context, path, dir string) error {
	content, err := s.get(ctx, path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, path), content, 0o644)
}

func (s site) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return io.ReadAll(response.Body)
}
