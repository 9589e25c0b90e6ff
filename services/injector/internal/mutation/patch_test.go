package mutation

import (
	"encoding/json"
	"reflect"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// object stands for a Go type that lacks a newer Kubernetes' field, "unknown".
type object struct {
	Size int               `json:"size,omitempty"`
	List []string          `json:"list,omitempty"`
	Keys map[string]string `json:"keys,omitempty"`
}

func TestAPatchMatchesTheDecodedObjectAndKeepsUnknownFields(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		edit          func(*Patch, *object)
	}{
		"set": {`{"unknown": 1}`, `{"unknown": 1, "size": 2}`, func(p *Patch, o *object) { Set(p, "/size", &o.Size, 2) }},
		"add to a missing list": {`{}`, `{"list": ["a", "b", "c"]}`, func(p *Patch, o *object) {
			Append(p, "/list", &o.List, "b")
			Insert(p, "/list", &o.List, 0, "a")
			Append(p, "/list", &o.List, "c")
		}},
		"remove several items": {`{"list": ["x", "a", "x"]}`, `{"list": ["a"]}`, func(p *Patch, o *object) {
			RemoveFunc(p, "/list", &o.List, func(item string) bool { return item == "x" })
		}},
		"add to a missing map": {`{}`, `{"keys": {"a/b~c": "1", "d": ""}}`, func(p *Patch, o *object) {
			p.SetKeys("/keys", &o.Keys, map[string]string{"a/b~c": "1", "d": ""})
		}},
		"remove keys": {`{"keys": {"a/b": "1", "c": "2"}}`, `{"keys": {"c": "2"}}`, func(p *Patch, o *object) {
			p.RemoveKey("/keys", o.Keys, "a/b")
			p.RemoveKey("/keys", o.Keys, "absent")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			decoded := decode(t, c.before)
			var patch Patch
			c.edit(&patch, &decoded)
			if got := apply(t, patch, c.before); !jsonpatch.Equal(got, []byte(c.after)) {
				t.Errorf("the patch gives %s, want %s", got, c.after)
			}
			if want := decode(t, c.after); !reflect.DeepEqual(decoded, want) {
				t.Errorf("the decoded object is %+v, want %+v", decoded, want)
			}
		})
	}
}

// An empty patch matters: any change makes the API server call the other webhooks again.
func TestSettingWhatIsThereAddsNoOperation(t *testing.T) {
	decoded := decode(t, `{"size": 2, "keys": {"a": "1"}}`)
	var patch Patch
	Set(&patch, "/size", &decoded.Size, 2)
	patch.SetKeys("/keys", &decoded.Keys, map[string]string{"a": "1"})
	if len(patch) > 0 {
		t.Errorf("got %v", patch)
	}
}

func decode(t *testing.T, text string) (decoded object) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func apply(t *testing.T, patch Patch, document string) []byte {
	t.Helper()
	data, err := json.Marshal(patch)
	if err != nil {
		t.Fatal(err)
	}
	operations, err := jsonpatch.DecodePatch(data)
	if err != nil {
		t.Fatal(err)
	}
	result, err := operations.Apply([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return result
}
