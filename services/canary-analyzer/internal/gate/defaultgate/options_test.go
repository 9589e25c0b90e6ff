package defaultgate

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOverridesReplaceWholeFields(t *testing.T) {
	for overrides, want := range map[string]string{
		``:                         `{"steps":[{"pods":1,"hold":"45s"},{"pods":"50%","hold":"20s"}],"readyTimeout":"10m0s"}`,
		`{"readyTimeout": "1m"}`:   `{"steps":[{"pods":1,"hold":"45s"},{"pods":"50%","hold":"20s"}],"readyTimeout":"1m0s"}`,
		`{"steps": [{"pods": 2}]}`: `{"steps":[{"pods":2}],"readyTimeout":"10m0s"}`,
	} {
		spec, err := (&Options{enabled: true, overrides: overrides}).spec()
		got, _ := json.Marshal(spec)
		if err != nil || string(got) != want {
			t.Errorf("%q gives %s and the error %v, want %s", overrides, got, err, want)
		}
	}
}

func TestMistakesAreRefusedByName(t *testing.T) {
	for overrides, culprit := range map[string]string{
		`steps: [{pods: 1, hld: 1m}]`:   "hld",
		`readyTimeout: soon`:            "soon",
		`steps: [{pods: 2}, {pods: 1}]`: "steps[1].pods",
	} {
		err := (&Options{enabled: true, overrides: overrides}).Validate()
		if err == nil || !strings.Contains(err.Error(), culprit) {
			t.Errorf("%q gives %v, want an error that names %s", overrides, err, culprit)
		}
	}
}
