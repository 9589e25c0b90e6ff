// Package catalog lists the images that Refit ships and those that its tests need.
package catalog

import (
	"path/filepath"

	"refit.dev/shared/bus"
)

const (
	// Registry begins every image's name. It is not a real host: images reach a node as archives,
	// or are pushed elsewhere under another name.
	Registry = "refit.local"
	// Pause is the image that holds a pod's namespaces on the test node.
	Pause = Registry + "/node/pause:1"
	// NATSServer is the upstream server's main package. Refit builds it unmodified, so that the chart can run the
	// official image in place of this one. A tool directive in go.mod pins its version.
	NATSServer = "github.com/nats-io/nats-server/v2"

	ownModule  = "deploy/images"
	testModule = "deploy/test"
)

// Program is a Go main package.
type Program struct {
	// Name is the binary's file name.
	Name string
	// Module is the directory to build in, relative to the repository's root.
	Module string
	// Package is an import path, or a path relative to Module.
	Package string
	// Version becomes main.version.
	Version string
}

// Image is one program and the environment that it starts with.
type Image struct {
	Reference string
	// File is the archive's name within its group's directory.
	File    string
	Program Program
	Env     []string
	// PublicRoots adds the web's certificate authorities, for programs that call outside the cluster.
	PublicRoots bool
}

// Group is a set of images that are used together.
type Group string

// The groups.
const (
	// Chart is what the Helm chart runs.
	Chart Group = "chart"
	// Examples are the workloads of the examples and scenarios.
	Examples Group = "examples"
	// Node is what a kubelet needs before it can run any pod.
	Node Group = "node"
)

// Groups lists every group.
func Groups() []Group { return []Group{Chart, Examples, Node} }

// DefaultOutput is where the archives go in the repository at root.
func DefaultOutput(root string) string { return filepath.Join(root, "dist", "images") }

// Dir is the directory that holds the group's archives. The chart's lie at the top, so that
// *.tar there is exactly what an installation needs.
func (g Group) Dir(output string) string {
	if g == Chart {
		return output
	}
	return filepath.Join(output, string(g))
}

// Images lists the group's images. Only the chart's depend on version.
func (g Group) Images(version string) []Image {
	switch g {
	case Chart:
		return chartImages(version)
	case Examples:
		return append(exampleImages(), meshImages()...)
	case Node:
		pause := Program{Name: "pause", Module: testModule, Package: "./apps/pause"}
		return []Image{{Reference: Pause, File: "pause.tar", Program: pause}}
	}
	return nil
}

func chartImages(version string) []Image {
	named := func(name string, program Program) Image {
		program.Version = version
		return Image{Reference: Registry + "/" + name + ":" + version, File: name + ".tar", Program: program}
	}
	images := []Image{
		named("nats", Program{Name: "nats-server", Module: ownModule, Package: NATSServer}),
		named("nats-bootstrap", Program{Name: "nats-bootstrap", Module: ownModule, Package: "./cmd/nats-bootstrap"}),
		named("selftest", Program{Name: "selftest", Module: ownModule, Package: "./cmd/selftest"}),
		named("kubectl-refit", Program{Name: "kubectl-refit", Module: "deploy/kubectl-refit", Package: "."}),
	}
	for _, service := range bus.Services() {
		name := string(service)
		image := named(name, Program{Name: name, Module: "services/" + name, Package: "."})
		image.PublicRoots = true
		images = append(images, image)
	}
	return images
}
