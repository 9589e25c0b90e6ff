package podconfig

import (
	"encoding/json"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestEveryReferenceIsFound(t *testing.T) {
	var spec corev1.PodSpec
	err := json.Unmarshal([]byte(`{
		"initContainers": [{"envFrom": [{"configMapRef": {"name": "a"}}, {"secretRef": {"name": "s1"}}]}],
		"containers": [{
			"env": [{"value": "x"}, {"valueFrom": {"configMapKeyRef": {"name": "b", "optional": true}}},
				{"valueFrom": {"secretKeyRef": {"name": "s2"}}}],
			"volumeMounts": [{"name": "whole"}, {"name": "part", "subPath": "file"}]}],
		"volumes": [
			{"name": "whole", "configMap": {"name": "c"}},
			{"name": "part", "projected": {"sources": [{"secret": {"name": "s3"}}, {"configMap": {"name": "a"}}]}},
			{"name": "login", "secret": {"secretName": "s4"}}]}`), &spec)
	if err != nil {
		t.Fatal(err)
	}
	found, got := ReferencesIn(&spec), ""
	for _, reference := range found.ConfigMaps {
		got += fmt.Sprintln(reference.Path, *reference.Name, reference.Optional, reference.Live)
	}
	const want = `/spec/initContainers/0/envFrom/0/configMapRef/name a false false
/spec/containers/0/env/1/valueFrom/configMapKeyRef/name b true false
/spec/volumes/0/configMap/name c false true
/spec/volumes/1/projected/sources/1/configMap/name a false false
`
	if secrets := fmt.Sprint(Names(found.Secrets)); got != want || secrets != "[s1 s2 s3 s4]" {
		t.Errorf("got the Secrets %s and the ConfigMaps\n%s", secrets, got)
	}
}

func TestADigestFollowsOnlyTheData(t *testing.T) {
	plain := &corev1.ConfigMap{Data: map[string]string{"a": "1"}}
	relabelled := &corev1.ConfigMap{
		Data:       plain.Data,
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"helm.sh/chart": "web-2"}},
	}
	binary := &corev1.ConfigMap{Data: plain.Data, BinaryData: map[string][]byte{"b": {0}}}
	if Digest(plain) != Digest(relabelled) || Digest(plain) == Digest(binary) {
		t.Errorf("got %s, %s and %s", Digest(plain), Digest(relabelled), Digest(binary))
	}
}

func TestASecretsDigestCannotBeRecomputedFromAGuess(t *testing.T) {
	guess := &corev1.Secret{Data: map[string][]byte{"password": []byte("hunter2")}}
	stored := &corev1.Secret{Data: guess.Data, ObjectMeta: metav1.ObjectMeta{UID: "uid"}}
	if SecretDigest(guess) == SecretDigest(stored) {
		t.Error("the digest does not depend on the UID")
	}
}
