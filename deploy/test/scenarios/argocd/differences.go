package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// Difference returns what applying inGit would change in live, once the ignored fields are taken out of
// both. It is empty for an object that is in sync.
func (s Settings) Difference(ctx context.Context, inGit, live *unstructured.Unstructured) (string, error) {
	wanted, wantedErr := s.normalize(ctx, inGit)
	before, liveErr := s.normalize(ctx, live)
	if err := errors.Join(wantedErr, liveErr); err != nil {
		return "", err
	}
	var after []byte
	builtIn, err := scheme.Scheme.New(live.GroupVersionKind())
	if err == nil {
		after, err = strategicpatch.StrategicMergePatch(before, wanted, builtIn)
	} else {
		after, err = jsonpatch.MergePatch(before, wanted)
	}
	if err != nil {
		return "", fmt.Errorf("applying %s: %w", inGit.GetName(), err)
	}
	before, liveErr = yaml.JSONToYAML(before)
	after, wantedErr = yaml.JSONToYAML(after)
	return cmp.Diff(string(before), string(after)), errors.Join(liveErr, wantedErr)
}

func (s Settings) normalize(ctx context.Context, object *unstructured.Unstructured) ([]byte, error) {
	var ignored rule
	if err := yaml.UnmarshalStrict([]byte(s.customization("ignoreDifferences", object)), &ignored); err != nil {
		return nil, fmt.Errorf("reading what to ignore in a %s: %w", object.GetKind(), err)
	}
	for _, rule := range s.rules {
		kind := object.GroupVersionKind()
		if rule.Group == kind.Group && rule.Kind == kind.Kind && (rule.Name == "" || rule.Name == object.GetName()) {
			ignored.Expressions = append(ignored.Expressions, rule.Expressions...)
		}
	}
	data, err := object.MarshalJSON()
	for _, expression := range ignored.Expressions {
		if err == nil {
			data, err = remove(ctx, data, expression)
		}
	}
	return data, err
}

func remove(ctx context.Context, data []byte, expression string) ([]byte, error) {
	query, err := gojq.Parse("del(" + expression + ")")
	var document any
	if err := errors.Join(err, json.Unmarshal(data, &document)); err != nil {
		return nil, fmt.Errorf("%s: %w", expression, err)
	}
	result, _ := query.RunWithContext(ctx, document).Next()
	if err, failed := result.(error); failed {
		return nil, fmt.Errorf("%s: %w", expression, err)
	}
	return json.Marshal(result)
}
