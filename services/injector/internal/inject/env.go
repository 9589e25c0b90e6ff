package inject

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	kruise "refit.dev/shared/api/kruise/v1beta1"
)

// transferEnv copies environment variables from the pod's own containers to a sidecar. The kubelet expands $(NAME) only
// from variables earlier in the list. So the copies keep their order, and go before the first of the sidecar's
// variables that refers to one of them.
// https://kubernetes.io/docs/tasks/inject-data-application/define-interdependent-environment-variables/
func transferEnv(container *corev1.Container, transfers []kruise.TransferEnv, pod *corev1.Pod, own []corev1.Container) {
	var copies []corev1.EnvVar
	for _, transfer := range transfers {
		name := sourceName(transfer, pod)
		source := slices.IndexFunc(own, func(c corev1.Container) bool { return c.Name == name })
		if source < 0 {
			continue
		}
		copies = append(copies, pick(own[source].Env, func(name string) bool {
			requested := name == transfer.EnvName || slices.Contains(transfer.EnvNames, name)
			return requested && !defines(container.Env, name) && !defines(copies, name)
		})...)
	}
	at := slices.IndexFunc(container.Env, func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(references(variable.Value), func(name string) bool { return defines(copies, name) })
	})
	if at < 0 {
		at = len(container.Env)
	}
	container.Env = slices.Insert(container.Env, at, copies...)
}

// sourceName returns the name of the container to copy from, which a pod's label or annotation may give.
func sourceName(transfer kruise.TransferEnv, pod *corev1.Pod) string {
	from := transfer.SourceContainerNameFrom
	if from == nil || from.FieldRef == nil {
		return transfer.SourceContainerName
	}
	path := strings.TrimSuffix(from.FieldRef.FieldPath, "']")
	if key, isLabel := strings.CutPrefix(path, "metadata.labels['"); isLabel {
		return pod.Labels[key]
	}
	return pod.Annotations[strings.TrimPrefix(path, "metadata.annotations['")]
}

// copyReferenced copies to container the variables of source that text refers to, directly or through other variables.
func copyReferenced(container *corev1.Container, source []corev1.EnvVar, text string) {
	needed := map[string]bool{}
	need := func(text string) {
		for _, name := range references(text) {
			needed[name] = !defines(container.Env, name)
		}
	}
	need(text)
	for _, variable := range slices.Backward(source) {
		if needed[variable.Name] {
			need(variable.Value)
		}
	}
	container.Env = append(container.Env, pick(source, func(name string) bool { return needed[name] })...)
}

func pick(variables []corev1.EnvVar, wanted func(name string) bool) []corev1.EnvVar {
	var picked []corev1.EnvVar
	for _, variable := range variables {
		if wanted(variable.Name) {
			picked = append(picked, *variable.DeepCopy())
		}
	}
	return picked
}

func defines(variables []corev1.EnvVar, name string) bool {
	return slices.ContainsFunc(variables, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// references returns each NAME that text has as $(NAME). $$ is an escaped dollar.
func references(text string) []string {
	var names []string
	for _, part := range strings.Split(strings.ReplaceAll(text, "$$", " "), "$(")[1:] {
		if name, _, closed := strings.Cut(part, ")"); closed {
			names = append(names, name)
		}
	}
	return names
}
