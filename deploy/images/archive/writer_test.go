package archive

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"refit.dev/deploy/images/catalog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t *testing.T, arch string) *Writer {
	t.Helper()
	root, err := filepath.Abs("../../..")
	must(t, err)
	return NewWriter(root, arch)
}

// write compiles afresh each time it is called, and reads back what it wrote.
func write(t *testing.T, arch string, images ...catalog.Image) []Archive {
	t.Helper()
	writer, dir := newWriter(t, arch), t.TempDir()
	for _, image := range images {
		must(t, writer.Write(t.Context(), image, dir))
	}
	archives, err := ReadDir(dir)
	must(t, err)
	if len(archives) != len(images) {
		t.Fatalf("%d images became %d archives", len(images), len(archives))
	}
	return archives
}

func pause() catalog.Image { return catalog.Node.Images("")[0] }

func fileIn(t *testing.T, image v1.Image, path string) []byte {
	t.Helper()
	files := mutate.Extract(image)
	defer files.Close()
	reader := tar.NewReader(files)
	for {
		header, err := reader.Next()
		if err != nil {
			t.Fatalf("looking for %s: %v", path, err)
		}
		if "/"+header.Name == path {
			content, err := io.ReadAll(reader)
			must(t, err)
			return content
		}
	}
}

func TestAnImageIsStaticNonRootAndForItsArchitecture(t *testing.T) {
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		t.Run(arch, func(t *testing.T) {
			archive := write(t, arch, pause())[0]
			must(t, validate.Image(archive.Image))
			config, err := archive.Image.ConfigFile()
			must(t, err)
			if archive.Reference != catalog.Pause || config.Platform().String() != "linux/"+arch ||
				config.Config.User != "65532:65532" {
				t.Errorf("got %s for %s, run by %q", archive.Reference, config.Platform(), config.Config.User)
			}

			binary, err := elf.NewFile(bytes.NewReader(fileIn(t, archive.Image, config.Config.Entrypoint[0])))
			must(t, err)
			if binary.Machine != machine {
				t.Errorf("the program is for %s", binary.Machine)
			}
			if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
				t.Error("the program needs a dynamic loader, which the image lacks")
			}
		})
	}
}

func TestTwoBuildsGiveTheSameBytes(t *testing.T) {
	image := pause()
	image.PublicRoots = true
	first, firstErr := os.ReadFile(write(t, runtime.GOARCH, image)[0].Path)
	second, secondErr := os.ReadFile(write(t, runtime.GOARCH, image)[0].Path)
	must(t, errors.Join(firstErr, secondErr))
	if !bytes.Equal(first, second) {
		t.Error("the archives differ")
	}
}

func TestPublicRootsAreWhereGoLooks(t *testing.T) {
	image := pause()
	image.PublicRoots = true
	roots := fileIn(t, write(t, runtime.GOARCH, image)[0].Image, "/etc/ssl/certs/ca-certificates.crt")
	if !x509.NewCertPool().AppendCertsFromPEM(roots) {
		t.Error("the file holds no certificate")
	}
}

func TestOnlyAnAliasSharesADigest(t *testing.T) {
	digests, distinct := map[string]v1.Hash{}, map[v1.Hash]bool{}
	for _, archive := range write(t, runtime.GOARCH, catalog.Examples.Images("")...) {
		digest, err := archive.Image.Digest()
		must(t, err)
		digests[archive.Reference], distinct[digest] = digest, true
	}
	for _, app := range []string{"refit.local/examples/shop", "refit.local/examples/proxy"} {
		if alias, found := digests[app+":2-alias"]; !found || alias != digests[app+":2"] {
			t.Errorf("%s:2-alias is not the same image as %s:2", app, app)
		}
	}
	if len(distinct) != len(digests)-2 {
		t.Errorf("%d tags have %d digests", len(digests), len(distinct))
	}
}

func TestAFailureSaysWhyAndWritesNothing(t *testing.T) {
	badTag, badProgram := pause(), pause()
	badTag.Reference = "refit.local/pause:1.0+build"
	badProgram.Program.Package = "./cmd/absent"
	for cause, image := range map[string]catalog.Image{"1.0+build": badTag, "cmd/absent": badProgram} {
		dir := filepath.Join(t.TempDir(), "images")
		err := newWriter(t, runtime.GOARCH).Write(t.Context(), image, dir)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %s", err, cause)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left %v behind", left)
		}
	}
}
