package manual_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"refit.dev/deploy/test/manual"
	"refit.dev/deploy/test/toolchain"
)

// repositoryFiles makes the repository's root the working directory, and lists the files that Git does not ignore.
func repositoryFiles(t *testing.T) []string {
	t.Helper()
	root, err := toolchain.RepoRoot()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	git := exec.CommandContext(t.Context(), "git", "ls-files", "--cached", "--others", "--exclude-standard")
	git.Stderr = t.Output()
	listed, err := git.Output()
	if err != nil {
		t.Fatalf("listing the repository's files: %v", err)
	}
	return slices.DeleteFunc(strings.Fields(string(listed)), func(file string) bool {
		info, err := os.Lstat(file)
		return err != nil || !info.Mode().IsRegular()
	})
}

// pages caches what has been read, since most links lead to a few large pages.
type pages map[string]manual.Page

func (p pages) read(file string) (page manual.Page, err error) {
	if page, known := p[file]; known {
		return page, nil
	}
	if page, err = manual.Read(file); err == nil {
		p[file] = page
	}
	return page, err
}

// resolve fails unless the file exists and, if an anchor is given, has a heading for it.
func (p pages) resolve(file, anchor string) error {
	if anchor == "" {
		_, err := os.Stat(file)
		return err
	}
	page, err := p.read(file)
	if err == nil && !slices.Contains(page.Anchors, anchor) {
		return fmt.Errorf("%s has no heading #%s", file, anchor)
	}
	return err
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	all := pages{}
	for _, file := range repositoryFiles(t) {
		if filepath.Ext(file) != ".md" {
			continue
		}
		page, err := all.read(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range page.Links {
			if strings.Contains(link, "://") {
				continue
			}
			target := file
			path, anchor, _ := strings.Cut(link, "#")
			if path != "" {
				target = filepath.Join(filepath.Dir(file), path)
			}
			if err := all.resolve(target, anchor); err != nil {
				t.Errorf("%s links to %s: %v", file, link, err)
			}
		}
	}
	if len(all["README.md"].Links) == 0 {
		t.Error("no links were found in README.md")
	}
}

func TestEveryPageThatAFileNamesExists(t *testing.T) {
	// The first group keeps out the docs folders in other projects' URLs.
	mention := regexp.MustCompile(`(^|[^\w/.-])(docs/[\w/-]+\.md)(#([\w-]+))?`)
	all, mentions := pages{}, 0
	for _, file := range repositoryFiles(t) {
		if filepath.Ext(file) == ".png" {
			continue
		}
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(text), "docs/") {
			continue
		}
		for _, match := range mention.FindAllStringSubmatch(string(text), -1) {
			mentions++
			if err := all.resolve(match[2], match[4]); err != nil {
				t.Errorf("%s names a page that is not there: %v", file, err)
			}
		}
	}
	if mentions == 0 {
		t.Error("no file names a page, so the pattern must be wrong")
	}
}

func TestAnchorsAreThoseOfGitHub(t *testing.T) {
	page := manual.Parse([]byte("# 1. The `default` Gate's steps\n## Run\n## Run\n```sh\n# no heading\n```\n"))
	if want := []string{"1-the-default-gates-steps", "run", "run-1"}; !slices.Equal(page.Anchors, want) {
		t.Errorf("got %q, want %q", page.Anchors, want)
	}
}
