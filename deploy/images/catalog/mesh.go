package catalog

import "strings"

// meshImages are a proxy that supports hot upgrades, and the empty image for its idle container.
func meshImages() []Image {
	var images []Image
	for _, tag := range []string{"1", "2", "3-crash", "empty"} {
		release, fault, _ := strings.Cut(tag, "-")
		images = append(images, Image{
			Reference: Registry + "/examples/mesh:" + tag,
			File:      "mesh-" + tag + ".tar",
			Program:   Program{Name: "mesh", Module: testModule, Package: "./apps/mesh"},
			Env: []string{
				"MESH_ADDRESS=:8081",
				"MESH_UPSTREAM=http://127.0.0.1:8080",
				"MESH_DIR=/run/mesh",
				"MESH_RELEASE=" + release,
				"MESH_FAULT=" + fault,
			},
		})
	}
	return images
}
