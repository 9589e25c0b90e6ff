package argocd

import (
	"context"
	"fmt"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Health is what Argo CD shows for an object.
type Health struct{ Status, Message string }

// Health runs the script for the object's kind. As in Argo CD, that has no string or math library.
func (s Settings) Health(ctx context.Context, object *unstructured.Unstructured) (Health, error) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	lua.OpenTable(state)
	state.SetTop(0)
	state.SetContext(ctx)
	state.SetGlobal("obj", toLua(state, object.Object))
	if err := state.DoString(s.customization("health", object)); err != nil {
		return Health{}, fmt.Errorf("the health check of a %s: %w", object.GetKind(), err)
	}
	result, returned := state.Get(-1).(*lua.LTable)
	if !returned {
		return Health{}, fmt.Errorf("no health check returns a table for a %s", object.GetKind())
	}
	return Health{
		Status:  lua.LVAsString(result.RawGetString("status")),
		Message: lua.LVAsString(result.RawGetString("message")),
	}, nil
}

// toLua takes a value of an unstructured object.
func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	default:
		return lua.LNil
	}
	return table
}
