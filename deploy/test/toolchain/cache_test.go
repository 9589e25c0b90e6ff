package toolchain

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// installs is the part of a stand-in for micromamba that fills the prefix.
const installs = `mkdir -p "$prefix/bin" && echo downloaded >"$prefix/bin/etcd"`

const lacksPackage = `echo '{"log_history":[],"solver_problems":["unsupported request"],"success":false}'; exit 1`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
}

// checkout is a repository whose etcd module builds in a moment, with a scripted micromamba on PATH.
type checkout struct {
	*testing.T
	root string
}

func newCheckout(t *testing.T, source, script string) checkout {
	t.Helper()
	c := checkout{t, t.TempDir()}
	write(t, filepath.Join(c.root, "go.work"), "go 1.26.0\n")
	write(t, c.module("go.mod"), "module go.etcd.io/etcd/server/v3\n\ngo 1.26.0\n")
	write(t, c.module("main.go"), "package main\n\nfunc main() { print(\"built\") }\n")
	c.script(script)
	t.Setenv("PATH", filepath.Join(c.root, "path")+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv(SourceVariable, source)
	t.Chdir(filepath.Join(c.root, "deploy"))
	return c
}

func (c checkout) module(file string) string {
	return filepath.Join(c.root, "deploy", "test", "toolchain", "modules", "etcd", file)
}

func (c checkout) script(body string) {
	write(c.T, filepath.Join(c.root, "path", "micromamba"), `#!/bin/sh
echo "$*" >>`+c.root+`/calls
while [ "$1" != --prefix ]; do shift; done
prefix=$2
`+body+"\n")
}

func (c checkout) calls() []string {
	text, _ := os.ReadFile(filepath.Join(c.root, "calls"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func etcd(ctx context.Context) (string, error) {
	cache, err := Open(io.Discard)
	if err != nil {
		return "", err
	}
	return cache.Path(ctx, Etcd)
}

func expectBuilt(t *testing.T, want string) {
	t.Helper()
	path, err := etcd(t.Context())
	must(t, err)
	if said, err := exec.CommandContext(t.Context(), path).CombinedOutput(); err != nil || string(said) != want {
		t.Errorf("%s said %q, %v; want %q", path, said, err, want)
	}
}

func TestManyCallersShareOneDownloadFromCondaForgeAlone(t *testing.T) {
	c := newCheckout(t, "", installs)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			path, err := etcd(t.Context())
			if content, _ := os.ReadFile(path); err != nil || string(content) != "downloaded\n" {
				t.Errorf("got %q holding %q, %v", path, content, err)
			}
		})
	}
	callers.Wait()
	calls := c.calls()
	if len(calls) != 1 || !strings.HasSuffix(calls[0], "--override-channels -c conda-forge etcd==3.4.16") {
		t.Errorf("micromamba was called as %q", calls)
	}
}

func TestAnInterruptedDownloadIsNeverUsed(t *testing.T) {
	c := newCheckout(t, "", `mkdir -p "$prefix/bin"; echo half >"$prefix/bin/etcd"; touch begun; exec sleep 60`)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ticker := time.NewTicker(5 * time.Millisecond); !exists("begun") && ctx.Err() == nil; {
			<-ticker.C
		}
	}()
	if _, err := etcd(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want context.Canceled", err)
	}

	c.script(installs)
	path, err := etcd(t.Context())
	if content, _ := os.ReadFile(path); err != nil || string(content) != "downloaded\n" {
		t.Errorf("the next call got %q, %v", content, err)
	}
}

func TestAPlatformWithoutAPackageBuildsAndAsksOnlyOnce(t *testing.T) {
	c := newCheckout(t, "", lacksPackage)
	expectBuilt(t, "built")
	asked := len(c.calls())
	expectBuilt(t, "built")
	if calls := c.calls(); asked == 0 || len(calls) != asked {
		t.Errorf("micromamba was called %d times at first, and %d in all", asked, len(calls))
	}
}

func TestChangedPinsAreBuiltAfresh(t *testing.T) {
	c := newCheckout(t, sourceGo, installs)
	expectBuilt(t, "built")
	write(t, c.module("main.go"), "package main\n\nfunc main() { print(\"rebuilt\") }\n")
	expectBuilt(t, "built")
	write(t, c.module("go.mod"), "module go.etcd.io/etcd/server/v3\n\ngo 1.25.0\n")
	expectBuilt(t, "rebuilt")
}

func TestFailuresSayWhy(t *testing.T) {
	for name, c := range map[string]struct{ source, script, main, want string }{
		"an outage is no reason to build":      {script: "echo connection lost >&2; exit 1", want: "connection lost"},
		"conda was asked for and has no build": {source: sourceConda, script: lacksPackage, want: errNotPackaged.Error()},
		"an unknown source":                    {source: "apt", want: `not "apt"`},
		"a build that fails": {
			source: sourceGo, main: "package main\n\nfunc main() { oops() }\n", want: "undefined: oops",
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := newCheckout(t, c.source, c.script)
			if c.main != "" {
				write(t, repo.module("main.go"), c.main)
			}
			if _, err := etcd(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestEachRecipeNamesTheVersionThatItsModulePins(t *testing.T) {
	for program, recipe := range recipes() {
		if recipe.build.module == "" {
			continue
		}
		pins, err := os.ReadFile(filepath.Join("modules", recipe.build.module, "go.mod"))
		must(t, err)
		pinned := false
		for line := range strings.Lines(string(pins)) {
			words := strings.Fields(line)
			pinned = pinned ||
				len(words) >= 2 && strings.HasPrefix(recipe.build.main, words[0]) && words[1] == recipe.build.version
		}
		if !pinned {
			t.Errorf("%s: module %s does not pin %s", program, recipe.build.module, recipe.build.version)
		}
	}
}
