// Package configs tracks the ConfigMaps and Secrets that a Canary's target reads, and keeps the primary's copies of
// them. "Config" means either kind.
//
// If the primary read the originals, an edit would reach its pods with no analysis. So a config's checksum is part of
// the target's revision, and the primary reads an immutable copy of the version that was promoted.
//
// Only the metadata of configs is cached. Each is read when it changes, and only its checksum is kept in memory.
package configs

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	flagger "refit.dev/shared/api/flagger/v1beta1"
	"refit.dev/shared/podconfig"
)

// The kinds, as they begin a key.
const (
	configMap = "configmap"
	secret    = "secret"
)

// keyOf names a config as a Canary's status.trackedConfigs does, for example configmap/web.
func keyOf(kind, name string) string { return kind + "/" + name }

func splitKey(key string) (kind, name string) {
	kind, name, _ = strings.Cut(key, "/")
	return kind, name
}

// eachReference calls visit for every place where a pod names a config.
func eachReference(spec *corev1.PodSpec, visit func(kind string, reference podconfig.Reference)) {
	found := podconfig.ReferencesIn(spec)
	for _, reference := range found.ConfigMaps {
		visit(configMap, reference)
	}
	for _, reference := range found.Secrets {
		visit(secret, reference)
	}
}

// requiredByKey has the key of each config that a pod reads, and whether the pod cannot start without it.
func requiredByKey(spec *corev1.PodSpec) map[string]bool {
	required := map[string]bool{}
	eachReference(spec, func(kind string, reference podconfig.Reference) {
		key := keyOf(kind, *reference.Name)
		required[key] = required[key] || !reference.Optional
	})
	return required
}

// maxOriginalName is how much of the original's name fits in a copy's, given the limit of 253 characters.
const maxOriginalName = 230

// copyName depends on the Canary, so that what one Canary promotes never reaches another's primary. It depends on the
// content, so that the primary's old pods keep their own version while new ones start.
func copyName(canary, name, checksum string) string {
	sum := sha256.Sum256([]byte(canary + "/" + name + "/" + checksum))
	prefix := strings.TrimRight(name[:min(len(name), maxOriginalName)], ".-")
	return fmt.Sprintf("%s%s-%x", prefix, flagger.PrimarySuffix, sum[:5])
}

// UseCopies points a pod at the copies of the configs that have these checksums.
//
// It points the pod away from the optional configs that are absent too, at a name that no copy ever has. Otherwise one
// that is created later would reach the primary with no analysis.
func UseCopies(spec *corev1.PodSpec, canary string, checksums map[string]string, absent []string) {
	eachReference(spec, func(kind string, reference podconfig.Reference) {
		key := keyOf(kind, *reference.Name)
		if checksum, tracked := checksums[key]; tracked || slices.Contains(absent, key) {
			*reference.Name = copyName(canary, *reference.Name, checksum)
		}
	})
}

// UseOriginals points a primary's pod back at the originals of its copies, whether Refit or Flagger made those. It
// returns the names of the copies by the keys of their originals. A config that the target reads too is no copy,
// whatever its name.
func UseOriginals(spec, target *corev1.PodSpec) map[string]string {
	copySuffix := regexp.MustCompile(flagger.PrimarySuffix + `(-[0-9a-f]{10})?$`)
	readByTarget := requiredByKey(target)
	copies := map[string]string{}
	eachReference(spec, func(kind string, reference podconfig.Reference) {
		name := *reference.Name
		if _, shared := readByTarget[keyOf(kind, name)]; shared || !copySuffix.MatchString(name) {
			return
		}
		original := copySuffix.ReplaceAllString(name, "")
		copies[keyOf(kind, original)] = name
		*reference.Name = original
	})
	return copies
}
